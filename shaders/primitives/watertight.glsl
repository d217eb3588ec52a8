// Rays against triangles. Directions need not have unit length.
// Every triangle sees a shared corner at the same place, and a shared edge on the same side, so none leaks:
// Woop, Benthin and Wald 2013, "Watertight Ray/Triangle Intersection".
// Nothing here is `precise`, which reaches Metal as calls of functions that are not optimized.
#include "lib/math.glsl"

// The ray's longest axis, and its slopes along the other two.
struct Shear {
    uint axis;
    vec2 slopes;
};

vec3 withAxisLast(vec3 p, uint axis) {
    return vec3(axis == 0u ? p.z : p.x, axis == 1u ? p.z : p.y, axis == 0u ? p.x : axis == 1u ? p.y : p.z);
}

Shear shearAlong(vec3 direction, vec3 inverse) {
    vec3 size = abs(direction);
    uint axis = size.x >= size.y && size.x >= size.z ? 0u : size.y >= size.z ? 1u : 2u;
    return Shear(axis, -withAxisLast(direction, axis).xy * withAxisLast(inverse, axis).z);
}

// One multiply-add leaves a compiler no order to choose.
vec2 acrossRay(vec3 point, Shear shear) {
    vec3 p = withAxisLast(point, shear.axis);
    return fma(shear.slopes, p.zz, p.xy);
}

// Were one product fused with the subtraction, the sign would depend on the edge's direction.
// Clearing their last bit makes any compiler round both.
float edgeSide(vec2 from, vec2 to) {
    vec2 products = uintBitsToFloat(floatBitsToUint(from * to.yx) & ~1u);
    return products.x - products.y;
}

// The corners' weights, not yet normalized. They share one sign when the ray's line meets the triangle.
vec3 cornerWeights(mat3 corners, vec3 origin, Shear shear) {
    vec2 a = acrossRay(corners[0] - origin, shear), b = acrossRay(corners[1] - origin, shear),
         c = acrossRay(corners[2] - origin, shear);
    return vec3(edgeSide(b, c), edgeSide(c, a), edgeSide(a, b));
}
