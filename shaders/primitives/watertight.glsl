// Rays against triangles. Directions need not have unit length.
#include "lib/math.glsl"

// Two rows that take a point to where it lies across the ray. Every triangle sees a shared corner
// at the same place, so none leaks: Woop, Benthin and Wald 2013, "Watertight Ray/Triangle Intersection".
mat2x3 shearAlong(vec3 direction, vec3 inverse) {
    vec3 size = abs(direction);
    if (size.x >= size.y && size.x >= size.z) {
        return mat2x3(-direction.y * inverse.x, 1.0, 0.0, -direction.z * inverse.x, 0.0, 1.0);
    }
    return size.y >= size.z ? mat2x3(0.0, -direction.z * inverse.y, 1.0, 1.0, -direction.x * inverse.y, 0.0)
                            : mat2x3(1.0, 0.0, -direction.x * inverse.z, 0.0, 1.0, -direction.y * inverse.z);
}

vec2 acrossRay(vec3 p, mat2x3 shear) {
    precise float x = fma(p.x, shear[0].x, fma(p.y, shear[0].y, p.z * shear[0].z));
    precise float y = fma(p.x, shear[1].x, fma(p.y, shear[1].y, p.z * shear[1].z));
    return vec2(x, y);
}

float edgeSide(vec2 from, vec2 to) {
    precise float side =
        from.x * to.y - from.y * to.x; // fused, its sign would depend on the edge's direction
    return side;
}

// The corners' weights, not yet normalized. They share one sign when the ray's line meets the triangle.
vec3 cornerWeights(mat3 corners, vec3 origin, mat2x3 shear) {
    precise vec3 a = corners[0] - origin, b = corners[1] - origin, c = corners[2] - origin;
    vec2 flatA = acrossRay(a, shear), flatB = acrossRay(b, shear), flatC = acrossRay(c, shear);
    return vec3(edgeSide(flatB, flatC), edgeSide(flatC, flatA), edgeSide(flatA, flatB));
}
