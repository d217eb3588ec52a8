// An instance's matrix, from its shape's space to the scene's.
#include "lib/math.glsl"

mat3 linearPart(Instance instance) { return transpose(mat3(instance.matrix)); }

vec3 translation(Instance instance) {
    return vec3(instance.matrix[0].w, instance.matrix[1].w, instance.matrix[2].w);
}

mat3 absolute(mat3 m) { return mat3(abs(m[0]), abs(m[1]), abs(m[2])); }

// Scaled first: the determinant of a very small or large instance leaves float's range.
mat3 inverseOf(mat3 m) {
    float size = length(abs(m[0]) + abs(m[1]) + abs(m[2]));
    return inverse(m / size) / size;
}

// The error along `normal` of taking a point near `position` into an instance's space.
float transformError(Instance instance, mat3 toShape, vec3 position, vec3 normal) {
    return dot(abs(normal * linearPart(instance)),
               absolute(toShape) * (abs(position) + abs(translation(instance))));
}
