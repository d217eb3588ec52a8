// What meshes store at their vertices. engine/renderer/gpu_scene/meshes.py writes it.
#include "lib/geometry/interaction.glsl"

struct Attributes {
    mat3 normals; // in the mesh's own space, and zero where there are none
    vec4 tangent;
    mat3x2 uvs[2];
    vec4 color;
};

Attributes noAttributes() {
    return Attributes(mat3(0.0), vec4(0.0), mat3x2[2](mat3x2(0.0), mat3x2(0.0)), vec4(1.0));
}

void addCorner(inout Attributes found, int corner, uint vertex, uint flags, float weight) {
    uvec4 words = fetchVertices(vertex);
    found.normals[corner] = unpackDirection(words.x);
    if (HAS_TEXTURES) {
        found.uvs[0][corner] = found.uvs[1][corner] = uintBitsToFloat(words.zw);
        if ((flags & MESH_TANGENTS) != 0u) {
            found.tangent += weight * vec4(unpackDirection(words.y & ~1u), (words.y & 1u) == 0u ? 1.0 : -1.0);
        }
    }
    if ((flags & (MESH_UVS2 | MESH_COLORS)) != 0u) {
        words = fetchVertices(vertex + 1u);
        found.uvs[1][corner] = uintBitsToFloat(words.xy);
        found.color += weight * (vec4(unpackHalf2x16(words.z), unpackHalf2x16(words.w)) - 1.0);
    }
}

Attributes triangleAttributes(Instance instance, uint face, vec3 weights) {
    Attributes found = noAttributes();
    if (HAS_ATTRIBUTES && instance.firstFace != NONE) {
        uvec3 vertices = fetchFaces(instance.firstFace + face).xyz + instance.firstVertex;
        addCorner(found, 0, vertices.x, instance.meshFlags, weights.x);
        addCorner(found, 1, vertices.y, instance.meshFlags, weights.y);
        addCorner(found, 2, vertices.z, instance.meshFlags, weights.z);
    }
    return found;
}

Coordinates interpolatedCoordinates(Attributes found, vec3 weights) {
    return Coordinates(vec2[2](found.uvs[0] * weights, found.uvs[1] * weights), found.color);
}
