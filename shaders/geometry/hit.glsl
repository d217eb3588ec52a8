#include "interface.glsl"

struct Ray {
    vec3 origin;
    float start;
    vec3 direction;
    float end;
};

struct Hit {
    vec2 place;    // the weights of corners 1 and 2; on a sphere, the distance
    uint triangle; // NONE on a sphere
    uint row;      // NONE on a miss
};

const Hit MISS = Hit(vec2(0.0), NONE, NONE);

vec3 weightsOf(vec2 place) { return vec3(1.0 - place.x - place.y, place); }

struct Triangle {
    mat3 corners;
    uint face;
    uint row; // NONE when the corners are in an instance's space
};

Triangle loadTriangle(uint index) {
    uvec4 a = fetchTriangles(3u * index), b = fetchTriangles(3u * index + 1u), c = fetchTriangles(3u * index + 2u);
    return Triangle(mat3(uintBitsToFloat(a.xyz), uintBitsToFloat(b.xyz), uintBitsToFloat(c.xyz)), a.w, b.w);
}

mat3 linearPart(Instance instance) { return transpose(mat3(instance.matrix)); }

vec3 translation(Instance instance) { return vec3(instance.matrix[0].w, instance.matrix[1].w, instance.matrix[2].w); }

// Scaled first: the determinant of a very small or large instance leaves float's range.
mat3 inverseOf(mat3 m) {
    float size = length(abs(m[0]) + abs(m[1]) + abs(m[2]));
    return inverse(m / size) / size;
}
