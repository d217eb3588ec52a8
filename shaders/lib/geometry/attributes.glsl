// What meshes store at their vertices. engine/renderer/gpu_scene/meshes.py writes it.
#include "lib/geometry/interaction.glsl"

struct Attributes {
    mat3 normals; // in the mesh's own space, and zero where there are none
    vec4 tangent;
    mat3x2 uvs[2];
    Coordinates at;
};

struct Vertex {
    vec3 normal;
    vec4 tangent;
    Coordinates at;
};

Vertex loadVertex(uint index, uint flags) {
    uvec4 words = fetchVertices(index);
    vec2 uv = HAS_TEXTURES ? uintBitsToFloat(words.zw) : vec2(0.0);
    Vertex vertex = Vertex(unpackDirection(words.x), vec4(0.0), Coordinates(vec2[2](uv, uv), vec4(1.0)));
    if (HAS_TEXTURES && (flags & MESH_TANGENTS) != 0u)
        vertex.tangent = vec4(unpackDirection(words.y & ~1u), (words.y & 1u) == 0u ? 1.0 : -1.0);
    if ((flags & (MESH_UVS2 | MESH_COLORS)) != 0u) {
        words = fetchVertices(index + 1u);
        vertex.at.uvs[1] = uintBitsToFloat(words.xy);
        vertex.at.color = vec4(unpackHalf2x16(words.z), unpackHalf2x16(words.w));
    }
    return vertex;
}

void addCorner(inout Attributes found, int corner, Vertex vertex, float weight) {
    found.normals[corner] = vertex.normal;
    found.tangent += weight * vertex.tangent;
    found.uvs[0][corner] = vertex.at.uvs[0];
    found.uvs[1][corner] = vertex.at.uvs[1];
    found.at.uvs[0] += weight * vertex.at.uvs[0];
    found.at.uvs[1] += weight * vertex.at.uvs[1];
    found.at.color += weight * (vertex.at.color - 1.0);
}

// `blended` has the share of the map's length, times the weight of the corners that have a value, and that
// weight. The colour for no value follows the map's own.
vec3 mappedColor(uint map, vec2 blended) {
    const float LEVELS = 256.0;
    float level = clamp(LEVELS * blended.x / max(blended.y, 1e-6), 0.0, LEVELS - 1.0);
    return mix(uintBitsToFloat(fetchVertices(map + uint(LEVELS)).xyz),
               uintBitsToFloat(fetchVertices(map + uint(level)).xyz), clamp(blended.y, 0.0, 1.0));
}

// Corner by corner, so that a caller which reads only `at` keeps few registers.
Attributes triangleAttributes(Instance instance, uint face, vec3 weights) {
    Attributes found = Attributes(mat3(0.0), vec4(0.0), mat3x2[2](mat3x2(0.0), mat3x2(0.0)),
                                  Coordinates(vec2[2](vec2(0.0), vec2(0.0)), vec4(1.0)));
    if (!HAS_ATTRIBUTES || instance.firstFace == NONE) return found;
    uvec4 stored = fetchFaces(instance.firstFace + face);
    uvec3 vertices = stored.xyz + instance.firstVertex;
    addCorner(found, 0, loadVertex(vertices.x, instance.meshFlags), weights.x);
    addCorner(found, 1, loadVertex(vertices.y, instance.meshFlags), weights.y);
    addCorner(found, 2, loadVertex(vertices.z, instance.meshFlags), weights.z);
    if (stored.w != 0u) found.at.color.rgb = mappedColor(instance.firstVertex + stored.w, found.at.color.rg);
    return found;
}
