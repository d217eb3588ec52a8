const float PI = 3.14159265359;
const float INFINITE = 3e38;
const float BELOW_ONE = 0.99999994;
const float ROUNDING = 5.9604645e-8; // the relative error of one float operation

float square(float x) { return x * x; }
float largest(vec3 v) { return max(v.x, max(v.y, v.z)); }
float smallest(vec3 v) { return min(v.x, min(v.y, v.z)); }
float sum(vec3 v) { return v.x + v.y + v.z; }
float saturate(float x) { return clamp(x, 0.0, 1.0); }
float luminance(vec3 color) { return dot(color, vec3(0.2126, 0.7152, 0.0722)); }
float safeSqrt(float x) { return sqrt(max(x, 0.0)); }

// By the bits, as compilers may assume that floats are never NaN.
bool isFinite(float x) { return (floatBitsToUint(x) & 0x7f800000u) != 0x7f800000u; }

// Scaled first, so that squares neither overflow nor vanish.
vec3 unitOr(vec3 v, vec3 fallback) {
    float size = sum(abs(v));
    return size > 1e-37 && isFinite(size) ? normalize(v / size) : fallback;
}

// Duff et al. 2017, "Building an Orthonormal Basis, Revisited".
mat3 basisAround(vec3 n) {
    float side = n.z >= 0.0 ? 1.0 : -1.0;
    float a = -1.0 / (side + n.z), b = n.x * n.y * a;
    return mat3(vec3(1.0 + side * n.x * n.x * a, side * b, -side * n.x), vec3(b, side + n.y * n.y * a, -n.y),
                n);
}

// Octahedral coordinates (Cigolle et al. 2014). Packing never gives NO_DIRECTION.
const uint NO_DIRECTION = 0x80008000u;

vec2 foldOctahedron(vec2 p) {
    return (1.0 - abs(p.yx)) * vec2(p.x >= 0.0 ? 1.0 : -1.0, p.y >= 0.0 ? 1.0 : -1.0);
}

uint packDirection(vec3 v) {
    vec2 p = v.xy / sum(abs(v));
    return packSnorm2x16(v.z < 0.0 ? foldOctahedron(p) : p);
}

vec3 unpackDirection(uint bits) {
    vec2 p = unpackSnorm2x16(bits);
    float z = 1.0 - abs(p.x) - abs(p.y);
    return bits == NO_DIRECTION ? vec3(0.0) : normalize(vec3(z < 0.0 ? foldOctahedron(p) : p, z));
}

vec3 srgbToLinear(vec3 c) {
    return mix(pow((c + 0.055) / 1.055, vec3(2.4)), c / 12.92, lessThan(c, vec3(0.04045)));
}

vec3 linearToSrgb(vec3 c) {
    return mix(1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, c * 12.92, lessThan(c, vec3(0.0031308)));
}

// Latitude and longitude: v runs down from +Y, and u runs from +Z through -X, so its middle is at -Z.
vec2 toLatLong(vec3 d) {
    float across = length(d.xz);
    return vec2(across > 0.0 ? atan(d.x, -d.z) / (2.0 * PI) + 0.5 : 0.5, atan(across, d.y) / PI);
}

vec3 fromLatLong(vec2 uv) {
    float turn = 2.0 * PI * (uv.x - 0.5), across = sin(PI * uv.y);
    return vec3(across * sin(turn), cos(PI * uv.y), -across * cos(turn));
}

// Walls often lie at round numbers, and should not lie between cells.
uvec3 gridCell(vec3 position, float size) { return uvec3(ivec3(floor(position / size + 0.381))); }
