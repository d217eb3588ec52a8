// Even fog below a level top.
#include "lib/warps.glsl"
#include "lib/geometry/hit.glsl"

// The distances at which a ray enters and leaves the fog; equal when it meets none.
vec2 spanInFog(Ray ray) {
    float rise = abs(ray.direction.y) < 1e-9 ? 1e-9 : ray.direction.y;
    float crossing = clamp((scene.fogTop - ray.origin.y) / rise, ray.start, ray.end);
    return rise > 0.0 ? vec2(ray.start, crossing) : vec2(crossing, ray.end);
}

float fogTransmittance(Ray ray) {
    if (!HAS_FOG) return 1.0;
    vec2 span = spanInFog(ray);
    return exp(-scene.fogDensity * min(span.y - span.x, 1e30));
}

// With the fog or with a volume.
struct Collision {
    float distance; // INFINITE if the ray gets through
    vec3 albedo, emission;
    float anisotropy;
    float gain; // the number of collisions that it finds light for
    bool isInVolume;
};

const Collision NO_COLLISION = Collision(INFINITE, vec3(0.0), vec3(0.0), 0.0, 1.0, false);

Collision fogCollision(Ray ray, float u) {
    vec2 span = spanInFog(ray);
    float travelled = -log(1.0 - u) / scene.fogDensity;
    bool collides = scene.fogDensity > 0.0 && travelled < span.y - span.x;
    return Collision(collides ? span.x + travelled : INFINITE, scene.fogColor, vec3(0.0), scene.fogAnisotropy,
                     1.0, false);
}

float henyeyGreenstein(float cosine, float g) {
    float spread = 1.0 + g * g - 2.0 * g * cosine;
    return (1.0 - g * g) / (4.0 * PI * spread * sqrt(spread));
}

vec3 sampleHenyeyGreenstein(vec3 direction, float g, vec2 u) {
    float even = 2.0 * u.x - 1.0, turn = 2.0 * PI * (u.y - 0.5);
    float cosine = abs(g) < 1e-3 ? even
                                 : clamp((1.0 + g * g - square((1.0 - g * g) / (1.0 + g * even))) / (2.0 * g),
                                         -1.0, 1.0);
    return basisAround(direction) * vec3(safeSqrt(1.0 - square(cosine)) * vec2(cos(turn), sin(turn)), cosine);
}
