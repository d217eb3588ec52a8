// What a primitive tells of itself. Each bounds its own rounding error, in place of a fixed epsilon.
#include "lib/geometry/hit.glsl"
#include "lib/geometry/instance.glsl"

const float SAFETY = 8.0 * ROUNDING;

// Where a point's textures are read, without what filtering needs.
struct Coordinates {
    vec2 uvs[2];
    vec4 color;
};

// The geometry where a ray met a surface.
struct SurfaceInteraction {
    uint kind;
    uint face; // within its shape
    vec3 position;
    float distance;
    vec3 normal;     // out of the front
    float rayOffset; // how far along the normal a new ray must start
    vec3 shadingNormal;
    vec3 bulge;         // from the flat triangle to the curved surface that its normals stand for
    mat2x3 tangents[2]; // for each UV set, toward growing u and toward the top of the image
    bool hasOwnTangents;
    vec3 local;
    Coordinates coordinates;
    vec2 uvDensity; // for each set, UV area per surface area
};

vec3 spawnPoint(SurfaceInteraction interaction, vec3 direction) {
    float offset = dot(interaction.normal, direction) < 0.0 ? -interaction.rayOffset : interaction.rayOffset;
    return interaction.position + interaction.normal * offset;
}

// Where the same ray starts again, to go straight through a surface.
float beyondPane(SurfaceInteraction interaction, vec3 direction) {
    return interaction.distance +
           2.0 * interaction.rayOffset / max(abs(dot(interaction.normal, direction)), 1e-3);
}

// Where a ray passes an analytic primitive's surface. On a miss, `distance` is where it comes closest.
struct Crossing {
    bool isFound;
    float distance;
    bool isBack;
};

// The shape of an area light.
struct LightShape {
    mat3 corners;
    uint instanceId;
    bool isMirrored;
};

// A point of such a shape, as seen from another point.
struct ShapeSample {
    vec3 direction;
    float distance; // short of the surface by more than its rounding
    float pdf;      // over solid angle
    vec3 place;     // as coordinatesAt takes it
    bool isFront;
};

// A point of such a shape, for light to start from.
struct ShapePoint {
    vec3 position;
    vec3 normal; // out of the front
    float rayOffset;
    float pdf; // over area
    vec3 place;
};
