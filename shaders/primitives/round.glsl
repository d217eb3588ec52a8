// Points and tubes, the leaves of BLASes of their own. A tube's segment is a round cone: the convex hull of
// two balls. A point has both ends in one. engine/accel/bvh/layout.py gives the format.
#include "primitives/sphere.glsl"

const bool HAS_POINTS = (PRIMITIVE_KINDS & 1u << PRIMITIVE_POINTS) != 0u;
const bool HAS_TUBES = (PRIMITIVE_KINDS & 1u << PRIMITIVE_TUBES) != 0u;
const bool HAS_ROUNDS = HAS_POINTS || HAS_TUBES;

bool isRound(uint kind) {
    return HAS_POINTS && kind == PRIMITIVE_POINTS || HAS_TUBES && kind == PRIMITIVE_TUBES;
}

bool isTube(uint roundKind) { return HAS_TUBES && (!HAS_POINTS || roundKind == PRIMITIVE_TUBES); }

// Each end is a centre and a radius.
struct Round {
    vec4 a, b;
};

// The texels of its two ends, and of its colours and links.
uvec3 texelsOf(uint kind, uint element) {
    if (isTube(kind)) return 3u * element + uvec3(0u, 1u, 2u);
    return 3u * (element >> 1) + uvec3(uvec2(element & 1u), 2u);
}

// The two ends' words, from a pair in that third texel.
uvec2 wordsOfEnds(uint kind, uint element, uvec2 pair) {
    return isTube(kind) ? pair : (element & 1u) == 0u ? pair.xx : pair.yy;
}

Round loadRound(uint kind, uint element) {
    uvec3 texels = texelsOf(kind, element);
    vec4 a = uintBitsToFloat(fetchTriangles(texels.x));
    return Round(a, isTube(kind) ? uintBitsToFloat(fetchTriangles(texels.y)) : a);
}

// Where a line enters and leaves. On a miss, x is not below y.
const vec2 NO_SPAN = vec2(INFINITE, -INFINITE);

vec2 ballSpan(vec3 toCentre, float radius, vec3 direction, float perSquare) {
    float middle = dot(toCentre, direction) * perSquare;
    vec3 across = toCentre - middle * direction;
    float inside = radius * radius - dot(across, across);
    return inside > 0.0 ? middle + vec2(-1.0, 1.0) * sqrt(inside * perSquare) : NO_SPAN;
}

vec2 joinedSpans(vec2 one, vec2 other) { return vec2(min(one.x, other.x), max(one.y, other.y)); }

vec2 roundSpan(uint kind, Round ends, vec3 origin, vec3 direction) {
    float perSquare = 1.0 / dot(direction, direction), size = distance(ends.a.xyz, ends.b.xyz);
    if (!isTube(kind) || size <= abs(ends.a.w - ends.b.w)) {
        vec4 ball = ends.a.w < ends.b.w ? ends.b : ends.a;
        return ballSpan(ball.xyz - origin, ball.w, direction, perSquare);
    }
    // The ray starts anew where it is nearest to the axis, or a thin tube would be lost in rounding.
    vec3 axis = (ends.b.xyz - ends.a.xyz) / size, start = origin - ends.a.xyz;
    float rise = dot(direction, axis);
    vec3 drift = direction - rise * axis;
    float nearest = dot(start, axis) - rise * dot(start, drift) / max(dot(drift, drift), 1e-30);
    nearest = clamp(nearest, 0.0, size);
    float shift = dot(nearest * axis - start, direction) * perSquare;
    start += shift * direction;
    if (distance(start, nearest * axis) > max(ends.a.w, ends.b.w)) return NO_SPAN;

    vec2 span = joinedSpans(ballSpan(-start, ends.a.w, direction, perSquare),
                            ballSpan(size * axis - start, ends.b.w, direction, perSquare));
    float sine = (ends.a.w - ends.b.w) / size, flare = 1.0 - sine * sine, height = dot(start, axis);
    vec3 outward = start - height * axis;
    float width = ends.a.w - sine * height;
    float a = flare * dot(drift, drift) - square(sine * rise),
          b = flare * dot(outward, drift) + sine * rise * width,
          c = flare * dot(outward, outward) - width * width;
    if (b * b > a * c) {
        float q = -b - (b < 0.0 ? -1.0 : 1.0) * sqrt(b * b - a * c);
        vec2 roots = vec2(a != 0.0 ? q / a : c / q, c / q), heights = height + roots * rise;
        float lowest = ends.a.w * sine, highest = size + ends.b.w * sine;
        if (heights.x >= lowest && heights.x <= highest) span = joinedSpans(span, roots.xx);
        if (heights.y >= lowest && heights.y <= highest) span = joinedSpans(span, roots.yy);
    }
    return span.x < span.y ? span + shift : NO_SPAN;
}

// How far from end a to end b the ball is whose surface is nearest to a point.
float shareAlong(uint kind, Round ends, vec3 point) {
    if (!isTube(kind)) return 0.0;
    float size = distance(ends.a.xyz, ends.b.xyz);
    if (size <= abs(ends.a.w - ends.b.w)) return float(ends.a.w < ends.b.w);
    vec3 axis = (ends.b.xyz - ends.a.xyz) / size, offset = point - ends.a.xyz;
    float sine = (ends.a.w - ends.b.w) / size, height = dot(offset, axis);
    float away = length(offset - height * axis);
    return saturate((height - sine * away * inversesqrt(max(1.0 - sine * sine, 1e-12))) / size);
}

vec4 ballAt(Round ends, float share) { return ends.a + share * (ends.b - ends.a); }

// Whether a point of a segment's surface lies within the segment before or after it. Such a surface would
// show in glass, and through holes. Of two segments, the first has the ball at their joint.
bool isBuried(uint element, Round ends, vec3 point) {
    uvec2 links = fetchTriangles(3u * element + 2u).zw;
    float own = shareAlong(PRIMITIVE_TUBES, ends, point);
    bool isWithin = false;
    for (uint side = 0u; side < 2u; side++) {
        uint link = side == 0u ? links.x : links.y;
        if (link >= NO_NEIGHBOUR) continue;
        Round other = loadRound(PRIMITIVE_TUBES, link);
        if (other.a.w + other.b.w == 0.0) continue;
        float share = shareAlong(PRIMITIVE_TUBES, other, point);
        vec4 ball = ballAt(other, share);
        // At the joint the surfaces coincide, so depth cannot decide.
        bool isAtJoint = own == float(side), otherIsAtJoint = share == float(1u - side);
        if (isAtJoint ? side == 0u || !otherIsAtJoint : !otherIsAtJoint && distance(point, ball.xyz) < ball.w)
            isWithin = true;
    }
    return isWithin;
}

vec3 unpackRoundColor(uint word) {
    vec3 root = vec3(uvec3(word, word >> 11, word >> 22) & 2047u) / vec3(2047.0, 2047.0, 1023.0);
    return root * root;
}

// Across a tube, the frame in which u goes around it.
mat3 frameAlong(Round ends) { return basisAround(unitOr(ends.b.xyz - ends.a.xyz, vec3(0.0, 1.0, 0.0))); }

// A point has a sphere's UVs. On a tube, v runs along each segment.
Coordinates roundCoordinates(uint kind, uint element, vec3 place) {
    Round ends = loadRound(kind, element);
    float share = shareAlong(kind, ends, place);
    vec3 outward = place - ballAt(ends, share).xyz;
    Coordinates at = sphereCoordinates(isTube(kind) ? (outward * frameAlong(ends)).yzx : outward);
    if (isTube(kind)) at.uvs[0].y = at.uvs[1].y = 1.0 - share;
    uvec2 colors = wordsOfEnds(kind, element, fetchTriangles(texelsOf(kind, element).z).xy);
    at.color.rgb = mix(unpackRoundColor(colors.x), unpackRoundColor(colors.y), share);
    return at;
}

SurfaceInteraction roundInteraction(Ray ray, Hit hit, Instance instance) {
    mat3 toWorld = linearPart(instance), toShape = inverseOf(toWorld);
    Round ends = loadRound(hit.kind, hit.primitive);
    vec3 place = toShape * (ray.origin - translation(instance) + hit.barycentrics.x * ray.direction);
    vec4 ball = ballAt(ends, shareAlong(hit.kind, ends, place));
    vec3 outward = unitOr(place - ball.xyz, normalize(toShape * -ray.direction));
    SurfaceInteraction interaction =
        curvedInteraction(ray, hit, instance, toShape, ball.xyz + ball.w * outward, outward);
    interaction.face = hit.primitive;
    float reach = largest(abs(ends.a.xyz) + abs(ends.b.xyz)) + ends.a.w + ends.b.w;
    interaction.rayOffset += SAFETY * reach * length(interaction.normal * toWorld);
    interaction.coordinates = roundCoordinates(hit.kind, hit.primitive, interaction.local);
    vec3 up = isTube(hit.kind) ? frameAlong(ends)[2] : vec3(0.0, 1.0, 0.0), east = cross(up, outward);
    interaction.tangents[0] = interaction.tangents[1] = toWorld * mat2x3(east, cross(outward, east));
    float meridian = isTube(hit.kind) ? distance(ends.a.xyz, ends.b.xyz) : PI * ball.w;
    interaction.uvDensity =
        vec2(1.0 / max(2.0 * PI * ball.w * meridian * dot(toWorld[0], toWorld[0]), 1e-30));
    return interaction;
}
