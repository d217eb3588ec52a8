// Gives each triangle the places of its vertices. An item is a triangle.
#include "passes/skinning/job.glsl"

void main() {
    if (!findItem()) return;
    uvec4 listed = fetchRigs(job.listed + item);
    uvec3 vertices = mesh * job.vertexCount + listed.xyz;
    uint texel = 3u * (firstTriangle() + item);
    storePosed(texel, uvec4(fetchPlaces(vertices.x).xyz, listed.w));
    storePosed(texel + 1u, uvec4(fetchPlaces(vertices.y).xyz, NONE));
    storePosed(texel + 2u, uvec4(fetchPlaces(vertices.z).xyz, 0u));
}
