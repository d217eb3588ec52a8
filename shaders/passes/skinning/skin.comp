// Morph targets, then linear blend skinning, as in engine/content/skinning.py.
// An item is a vertex. Its place is for corners.comp; its normal and tangent go to the scene's vertices.
#include "lib/math.glsl"
#include "passes/skinning/job.glsl"

vec4 rigAt(uint texel) { return uintBitsToFloat(fetchRigs(texel)); }
vec4 poseAt(uint texel) { return uintBitsToFloat(fetchPoses(pose + texel)); }

vec3 morphed(uint rest, uint offsets, uint vertex) {
    vec3 value = rigAt(rest + vertex).xyz;
    for (uint target = 0u; offsets != NONE && target < job.targets; target++) {
        float weight = poseAt(1u + 3u * job.joints + target / 4u)[target % 4u];
        if (weight != 0.0) value += weight * rigAt(offsets + target * job.vertexCount + vertex).xyz;
    }
    return value;
}

// Its columns are the rows of the matrix.
mat3x4 blendedJoints(uint vertex) {
    mat3x4 blend = mat3x4(0.0);
    for (uint set = 0u; set < job.sets; set++) {
        uint at = job.influences + 2u * set * job.vertexCount + vertex;
        uvec4 joints = 1u + 3u * fetchRigs(at);
        vec4 weights = rigAt(at + job.vertexCount);
        for (int i = 0; i < 4; i++) {
            if (weights[i] > 0.0)
                blend += weights[i] * mat3x4(poseAt(joints[i]), poseAt(joints[i] + 1u), poseAt(joints[i] + 2u));
        }
    }
    return blend;
}

uint packedOrNone(vec3 direction) {
    float size = sum(abs(direction));
    return size > 0.0 && isFinite(size) ? packDirection(direction) : NO_DIRECTION;
}

void turnVertex(mat3 m) {
    uvec4 words = uvec4(NO_DIRECTION, NO_DIRECTION, job.uvs == NONE ? uvec2(0u) : fetchRigs(job.uvs + item).xy);
    if (job.normals != NONE) { // by the cofactors, which keep a normal upright under uneven scale
        mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
        words.x = packedOrNone(cofactors * morphed(job.normals, job.morphedNormals, item));
    }
    if (job.tangents != NONE) {
        words.y = packedOrNone(m * morphed(job.tangents, job.morphedTangents, item)) & ~1u |
                  uint(rigAt(job.tangents + item).w < 0.0);
    }
    storePosed(firstVertex() + item * job.vertexStride, words);
}

void main() {
    if (!findItem()) return;
    mat3x4 blend = blendedJoints(item);
    vec3 place = vec4(morphed(job.vertices, job.morphedVertices, item), 1.0) * blend;
    storeNewPlaces(mesh * job.items + item, uvec4(floatBitsToUint(place), 0u));
    if (job.normals != NONE || job.tangents != NONE) turnVertex(transpose(mat3(blend)));
}
