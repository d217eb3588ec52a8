// Fits nodes around their triangles and children, and quantises them as engine/accel/bvh/refit.py does.
// An item is a node of one height: those below it are fitted already.
#include "lib/math.glsl"
#include "passes/skinning/job.glsl"

struct Box {
    vec3 low, high;
};

const Box EMPTY = Box(vec3(INFINITE), vec3(-INFINITE));

Box joined(Box a, Box b) { return Box(min(a.low, b.low), max(a.high, b.high)); }

// Its grid, which is at most a hundredth larger than what it holds.
Box boxOfNode(uint node) {
    uvec4 grid = fetchNodes(5u * node);
    vec3 steps = uintBitsToFloat(uvec3(grid.w << 16, grid.w & 0xffff0000u, fetchNodes(5u * node + 1u).w));
    return Box(uintBitsToFloat(grid.xyz), uintBitsToFloat(grid.xyz) + 255.0 * steps);
}

Box boxOfTriangle(uint triangle) {
    Box box = EMPTY;
    for (uint corner = 0u; corner < 3u; corner++) {
        vec3 place = uintBitsToFloat(fetchTriangles(3u * triangle + corner).xyz);
        box = joined(box, Box(place, place));
    }
    return box;
}

void main() {
    if (!findItem()) return;
    uvec4 listed = fetchRigs(job.listed + item);
    uvec3 links = listed.xyz + uvec3(firstNode(), firstTriangle(), 0u);
    uint child = links.x, triangle = links.y;
    Box slots[8], whole = EMPTY;
    for (uint slot = 0u; slot < 8u; slot++) {
        Box box = EMPTY;
        if ((links.z >> NODE_CHILD_SHIFT + slot & 1u) != 0u) box = boxOfNode(child++);
        if ((links.z >> 2u * slot & 1u) != 0u) box = joined(box, boxOfTriangle(triangle++));
        if ((links.z >> 2u * slot & 2u) != 0u) box = joined(box, boxOfTriangle(triangle++));
        whole = joined(whole, slots[slot] = box);
    }
    if (whole.low.x > whole.high.x) whole = Box(vec3(0.0), vec3(0.0));

    vec3 sides = whole.high - whole.low, margin = max(sides / 2048.0, 1e-7 * max(largest(sides), 1e-24));
    vec3 corner = whole.low - (margin + abs(whole.low) * 1.2e-7);
    uvec3 steps = (floatBitsToUint((whole.high - corner + margin) / 255.0) >> 16) + 1u << 16;
    vec3 perStep = 1.0 / uintBitsToFloat(steps);
    uvec3 lows[2] = uvec3[2](uvec3(0u), uvec3(0u)), highs[2] = lows;
    for (uint slot = 0u; slot < 8u; slot++) {
        vec3 below = (slots[slot].low - corner) * perStep - 1.0 / 64.0;
        vec3 above = (slots[slot].high - corner) * perStep + 65.0 / 64.0;
        lows[slot / 4u] |= uvec3(clamp(below, 0.0, 255.0)) << 8u * (slot % 4u);
        highs[slot / 4u] |= uvec3(clamp(above, 0.0, 255.0)) << 8u * (slot % 4u);
    }
    uint texel = 5u * (firstNode() + listed.w);
    storePosed(texel, uvec4(floatBitsToUint(corner), steps.x >> 16 | steps.y));
    storePosed(texel + 1u, uvec4(links, steps.z));
    storePosed(texel + 2u, uvec4(lows[0].x, lows[1].x, lows[0].y, lows[1].y));
    storePosed(texel + 3u, uvec4(lows[0].z, lows[1].z, highs[0].x, highs[1].x));
    storePosed(texel + 4u, uvec4(highs[0].y, highs[1].y, highs[0].z, highs[1].z));
}
