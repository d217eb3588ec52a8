// One ray's walk through the TLAS and the BLASes, which are 8-wide BVHs, a step at a time.
// engine/accel/bvh/layout.py gives the format.
#include "primitives/watertight.glsl"
#include "passes/pathtrace/any_hit.glsl"

const bool ORDERED = !TRACES_SHADOWS; // any blocker will do
const bool RANKS_HITS = !TRACES_SHADOWS || HAS_CLEAR_GLASS;
const uint ONLY_CHILD = 0x80000000u, ANY_CHILD = 0x01000000u;
const uint MOST_CROSSINGS = HAS_FIELDS ? 16u : 2u; // of one analytic primitive

Ray worldRay;
Hit hit;
float hitDistance;
float undelayedDistance, hitSlant; // of a triangle
bool stopsAtAnyHit;
bool isFinished;
uint steps;
bool isInMedium;
float nearestBackFace; // less its rounding: a front face beyond that coincides with it

// The ray in the space of the tree that it is in.
vec3 rayOrigin, rayDirection, rayInverse;
Shear rayShear;
uint rayOctant;
uint enteredInstance, enteredKind;
int enteredAt;

// The first of some siblings; in the high bits those still to visit, and in the low bits all that exist.
uvec2 pendingNodes;
uvec2 pendingTriangles;
// Intel's compiler keeps an array of up to 128 bytes in registers, and a longer one in memory.
// A walk that reads textures needs those registers.
uvec2 stack[STACK_SIZE + (HAS_TEXTURES ? 1u : 0u)];
int stackTop;

void aimRay(vec3 origin, vec3 direction) {
    rayOrigin = origin;
    rayDirection = direction;
    // Infinities would turn into NaN in the slab test.
    vec3 size = max(abs(direction), 1e-18 * largest(abs(direction)));
    bvec3 rising = greaterThanEqual(direction, vec3(0.0));
    rayInverse = 1.0 / mix(-size, size, rising);
    rayShear = shearAlong(direction, rayInverse);
    rayOctant = (rising.x ? 1u : 0u) | (rising.y ? 2u : 0u) | (rising.z ? 4u : 0u);
}

void startTrace(Ray ray, bool anyHit, bool inMedium) {
    isInMedium = HAS_TRANSMISSION && inMedium;
    nearestBackFace = INFINITE;
    worldRay = ray;
    hit = MISS;
    hitDistance = ray.end;
    stopsAtAnyHit = anyHit;
    isFinished = false;
    steps = 0u;
    aimRay(ray.origin, ray.direction);
    enteredInstance = NONE;
    enteredKind = PRIMITIVE_TRIANGLES;
    enteredAt = -1;
    pendingNodes = uvec2(scene.root, ONLY_CHILD);
    pendingTriangles = uvec2(0u);
    stackTop = 0;
}

bool offerHit(Hit candidate, float t, uint face, vec3 place, bool isBack) {
    uint passage = passageThrough(candidate, t, face, place, isBack, worldRay);
    if (passage == OPEN) return false;
    hit = candidate;
    hitDistance = t;
    isFinished = stopsAtAnyHit && passage == BLOCKED;
    return true;
}

#if PERSISTENT_THREADS
// A byte under the exponent of 1024 is the half float 1024 + byte, which a GPU unpacks faster than it
// converts.
const float BYTE_BIAS = 1024.0;

vec4 biasedBytes(uint word) {
    uvec2 pairs = uvec2(word, word >> 8) & 0x00ff00ffu | 0x64006400u;
    return vec4(unpackHalf2x16(pairs.x), unpackHalf2x16(pairs.y)).xzyw;
}
#else
const float BYTE_BIAS = 0.0;

vec4 biasedBytes(uint word) { return vec4(uvec4(word, word >> 8, word >> 16, word >> 24) & 255u); }
#endif

// The contents bits of four slots, set for those whose box the ray crosses.
uint crossedSlots(uvec3 lows, uvec3 highs, vec3 scale, vec3 offset, uint firstSlot) {
    bvec3 rising = greaterThan(rayInverse, vec3(0.0));
    uvec3 near = mix(highs, lows, rising), far = mix(lows, highs, rising);
    vec4 enter = max(max(biasedBytes(near.x) * scale.x + offset.x, biasedBytes(near.y) * scale.y + offset.y),
                     max(biasedBytes(near.z) * scale.z + offset.z, worldRay.start));
    vec4 leave = min(min(biasedBytes(far.x) * scale.x + offset.x, biasedBytes(far.y) * scale.y + offset.y),
                     min(biasedBytes(far.z) * scale.z + offset.z, hitDistance));
    uvec4 slots = firstSlot + uvec4(0u, 1u, 2u, 3u);
    uvec4 bits = uvec4(3u) << 2u * slots | uvec4(1u) << NODE_CHILD_SHIFT + slots;
    bits = mix(uvec4(0u), bits, lessThanEqual(enter, leave * (1.0 + 8.0 * ROUNDING)));
    return bits.x | bits.y | bits.z | bits.w;
}

// Moves each child's bit from its slot to slot ^ octant, so that the highest is the nearest.
uint nearestFirst(uint children) {
    if ((rayOctant & 1u) != 0u) children = (children & 0x55000000u) << 1 | (children & 0xaa000000u) >> 1;
    if ((rayOctant & 2u) != 0u) children = (children & 0x33000000u) << 2 | (children & 0xcc000000u) >> 2;
    if ((rayOctant & 4u) != 0u) children = (children & 0x0f000000u) << 4 | (children & 0xf0000000u) >> 4;
    return children;
}

void visitBoxes(uvec4 grid, uvec4 links, uvec4 a, uvec4 b, uvec4 c) {
    vec3 scale = uintBitsToFloat(uvec3(grid.w << 16, grid.w & 0xffff0000u, links.w)) * rayInverse;
    vec3 offset = (uintBitsToFloat(grid.xyz) - rayOrigin) * rayInverse - BYTE_BIAS * scale;
    uint crossed = links.z & (crossedSlots(uvec3(a.x, a.z, b.x), uvec3(b.z, c.x, c.z), scale, offset, 0u) |
                              crossedSlots(uvec3(a.y, a.w, b.y), uvec3(b.w, c.y, c.w), scale, offset, 4u));
    uint children = crossed & 0xff000000u;
    pendingNodes =
        uvec2(links.x, (ORDERED ? nearestFirst(children) : children) | links.z >> NODE_CHILD_SHIFT);
    pendingTriangles = uvec2(links.y, crossed << 16 | links.z & 0xffffu);
}

void visitAnalytic(uint kind, uint instanceId, vec3 origin, vec3 direction) {
    Crossing crossing = Crossing(true, worldRay.start, false);
    for (uint left = HAS_CUTOUTS || HAS_CULLING ? MOST_CROSSINGS : 1u; left > 0u; left--) {
        crossing = intersectAnalytic(kind, instanceId, origin, direction, crossing.distance, hitDistance);
        float t = crossing.distance;
        if (!crossing.isFound || t >= hitDistance) return;
        uint face =
            HAS_FIELDS && kind == PRIMITIVE_FIELDS ? floatBitsToUint(t) : 0u; // each layer has its chance
        if (offerHit(analyticHit(kind, t, instanceId), t, face, origin + t * direction, crossing.isBack))
            return;
    }
}

void visitRound(uint kind, uint instanceId, uint element, vec3 origin, vec3 direction) {
    Round ends = loadRound(kind, element);
    vec2 span = roundSpan(kind, ends, origin, direction);
    bool mayPass = HAS_CUTOUTS || HAS_CULLING,
         showsInside = HAS_CUTOUTS || HAS_TRANSMISSION || HAS_CLEAR_GLASS || HAS_SUBSURFACE;
    uint side = span.x > worldRay.start ? 0u : 1u, lastSide = mayPass || showsInside ? 1u : side;
    for (; span.x < span.y && side <= lastSide; side++) {
        float t = side == 0u ? span.x : span.y;
        if (t <= worldRay.start || t >= hitDistance) return;
        vec3 place = origin + t * direction;
        if (showsInside && isTube(kind) && isBuried(element, ends, place)) continue;
        if (offerHit(Hit(kind, vec2(t, 0.0), element, instanceId, false), t, element, place, side == 1u))
            return;
    }
}

void visitNode() {
    uint bit = uint(findMSB(pendingNodes.y));
    pendingNodes.y ^= 1u << bit;
    uint slot = bit - NODE_CHILD_SHIFT ^ (ORDERED ? rayOctant : 0u);
    uint texel = 5u * (pendingNodes.x + uint(bitCount(pendingNodes.y & (1u << slot) - 1u)));
    uvec4 grid = fetchNodes(texel), links = fetchNodes(texel + 1u);
    uvec4 a = fetchNodes(texel + 2u), b = fetchNodes(texel + 3u), c = fetchNodes(texel + 4u);
    uint kind = PRIMITIVE_KINDS != 0u ? links.z >> NODE_KIND_SHIFT & 0xffu : NODE_BOXES;
    bool isAnalytic = HAS_ANALYTIC && kind > PRIMITIVE_TRIANGLES && !isRound(kind);
    if (!isAnalytic && pendingNodes.y >= ANY_CHILD) stack[stackTop++] = pendingNodes;
    if (COUNTS_STEPS) steps += 2u;
    if (kind == NODE_BOXES) {
        visitBoxes(grid, links, a, b, c);
        return;
    }
    mat3x4 toShape = mat3x4(uintBitsToFloat(a), uintBitsToFloat(b), uintBitsToFloat(c));
    vec3 origin = vec4(rayOrigin, 1.0) * toShape, direction = vec4(rayDirection, 0.0) * toShape;
    if (HAS_ANALYTIC && (!HAS_BLASES || isAnalytic)) {
        visitAnalytic(kind, links.y, origin, direction);
    } else {
        aimRay(origin, direction);
        enteredInstance = links.y;
        enteredKind = kind;
        enteredAt = stackTop;
        pendingNodes = uvec2(links.x, ONLY_CHILD);
    }
}

bool hasPendingTriangles() { return pendingTriangles.y > 0xffffu; }

void visitTriangle() {
    uint bit = uint(findMSB(pendingTriangles.y));
    pendingTriangles.y ^= 1u << bit;
    uint triangle = pendingTriangles.x + uint(bitCount(pendingTriangles.y & (1u << bit - 16u) - 1u));
    if (COUNTS_STEPS) steps += 1u;
    if (isRound(enteredKind)) {
        visitRound(enteredKind, enteredInstance, triangle, rayOrigin, rayDirection);
        return;
    }
    Triangle found = loadTriangle(triangle);
    vec3 weights = cornerWeights(found.corners, rayOrigin, rayShear);
    if (smallest(weights) < 0.0 && largest(weights) > 0.0) return;

    // From the plane, which is exact for the huge level floors that scenes so often have.
    vec3 normal = windingNormal(found.corners);
    float approach = dot(normal, rayDirection), t = dot(normal, found.corners[0] - rayOrigin) / approach;
    bool isBack = approach > 0.0 != found.isReversed;
    if (HAS_TRANSMISSION && isInMedium && isBack && t > worldRay.start) {
        nearestBackFace =
            min(nearestBackFace, t - 2.0 * backFaceDelay(found.corners[0], normal, rayOrigin, approach));
    }
    if (t > worldRay.start && t < hitDistance && sum(weights) != 0.0) {
        uint instanceId = HAS_INSTANCES && found.instanceId == NONE ? enteredInstance : found.instanceId;
        float delayed =
            RANKS_HITS && isBack ? t + backFaceDelay(found.corners[0], normal, rayOrigin, approach) : t;
        float slant = slantOf(normal, approach);
        bool isCrease = instanceId == hit.instanceId && !areParallel(slant, hitSlant);
        if (RANKS_HITS && (isCrease ? t >= undelayedDistance : delayed >= hitDistance)) return;
        weights /= sum(weights);
        if (offerHit(Hit(PRIMITIVE_TRIANGLES, weights.yz, triangle, instanceId, false), delayed, found.face,
                     weights, isBack)) {
            undelayedDistance = t;
            hitSlant = slant;
        }
    }
}

// Finds the next siblings to visit, or finishes.
void backtrack() {
    if (HAS_BLASES && stackTop == enteredAt && stackTop > 0) {
        aimRay(worldRay.origin, worldRay.direction);
        enteredKind = PRIMITIVE_TRIANGLES;
        enteredAt = -1;
    }
    if (stackTop == 0) isFinished = true;
    else pendingNodes = stack[--stackTop];
}

// At most one node and one triangle, so that lanes never wait for another's long list of triangles.
void advanceTrace() {
    if (!hasPendingTriangles()) visitNode();
    if (hasPendingTriangles()) visitTriangle();
    if (!hasPendingTriangles() && pendingNodes.y < ANY_CHILD) backtrack();
}
