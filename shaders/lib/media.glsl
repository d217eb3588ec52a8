// Nested dielectrics (Schmidt and Budge 2002): the solids of glass that a ray is inside.
// Where they overlap the smallest counts, as ice does in juice, so that no one need give them priorities.
#include "lib/materials/surface.glsl"

// Up to three, in rising order and then NONE. Each is a rank by size, above the index of its material.
#define Media uvec3
const Media OPEN_AIR = Media(NONE);

uint materialOfMedium(uint medium) { return medium & (1u << MEDIUM_RANK_SHIFT) - 1u; }

bool isInGlass(Media media) { return HAS_TRANSMISSION && media.x != NONE; }

bool isSolidGlass(Material material) {
    return HAS_TRANSMISSION && (material.flags & MATERIAL_SOLID_GLASS) != 0u;
}

// Beer's law.
vec3 mediumTransmittance(Media media, float distance) {
    if (!HAS_ABSORPTION || media.x == NONE) return vec3(1.0);
    return exp(-loadMaterial(materialOfMedium(media.x)).absorption * distance);
}

Media entered(Media media, uint medium) {
    return Media(min(media.x, medium), clamp(medium, media.x, media.y), clamp(medium, media.y, media.z));
}

// One solid may be made of several meshes, even of several materials: what matches least ends the innermost.
Media left(Media media, uint medium) {
    bvec3 isSame = equal(media, Media(medium));
    if (!any(isSame))
        isSame = equal(media << 32u - MEDIUM_RANK_SHIFT, Media(medium << 32u - MEDIUM_RANK_SHIFT));
    if (isSame.x || !any(isSame)) return Media(media.yz, NONE);
    return Media(media.x, isSame.y ? media.z : media.y, NONE);
}

// The index at a wavelength in nanometres, as KHR_materials_dispersion has it. 0 stands for white light.
float iorAt(float ior, float dispersion, float wavelength) {
    if (!HAS_DISPERSION || wavelength == 0.0) return ior;
    return max(ior + (ior - 1.0) * dispersion / 20.0 * (523655.0 / square(wavelength) - 1.5168), 1.0);
}

float iorOf(Media media, float wavelength) {
    if (media.x == NONE) return 1.0;
    Material material = loadMaterial(materialOfMedium(media.x));
    return iorAt(material.ior, material.dispersion, wavelength);
}

// A surface of solid glass, from the side of the ray that meets it.
struct Boundary {
    Media beyond;
    float eta; // the index beyond over the index before
};

// `endsMedium` is for a front face that coincides with the back of the solid that the ray is in.
Boundary boundaryAt(Media media, Instance instance, float ior, bool isFront, bool endsMedium,
                    float wavelength) {
    uint medium = instance.meshFlags & ~0u << MEDIUM_RANK_SHIFT | instance.material;
    Media beyond =
        isFront ? entered(endsMedium ? Media(media.yz, NONE) : media, medium) : left(media, medium);
    // Its own index may come from a material's shader. A ray that is in nothing started inside.
    bool isOwnBefore = !isFront && (media.x == NONE || media.x == medium);
    float before = isOwnBefore ? ior : iorOf(media, wavelength);
    float after = beyond.x == media.x && media.x != NONE ? before
                  : beyond.x == medium                   ? ior
                                                         : iorOf(beyond, wavelength);
    return Boundary(beyond, after / before);
}

// Spectral light is carried as RGB until glass spreads it. Then a path keeps one wavelength, and its colour.
const float SHORTEST_WAVELENGTH = 410.0, LONGEST_WAVELENGTH = 680.0;

float bump(float x, float centre, float reach) {
    return square(saturate(1.0 - square((x - centre) / reach)));
}

// Each channel has a mean of 1, so white light stays white.
vec3 colorOfWavelength(float wavelength) {
    const float perReach = (LONGEST_WAVELENGTH - SHORTEST_WAVELENGTH) * 15.0 / 16.0;
    float red = 0.93 * bump(wavelength, 615.0, 65.0) / 65.0 + 0.07 * bump(wavelength, 432.0, 22.0) / 22.0;
    return perReach * vec3(red, bump(wavelength, 540.0, 72.0) / 72.0, bump(wavelength, 462.0, 52.0) / 52.0);
}

void disperse(inout float wavelength, inout vec3 throughput, Material material, float u) {
    if (!HAS_DISPERSION || wavelength != 0.0 || material.dispersion == 0.0 || !isSolidGlass(material)) return;
    wavelength = mix(SHORTEST_WAVELENGTH, LONGEST_WAVELENGTH, u);
    throughput *= colorOfWavelength(wavelength);
}

// Gives a surface the ratio of the indices on its two sides, and returns the media beyond it.
Media meetBoundary(inout Surface surface, out bool fromDenser, Media media, Instance instance,
                   Material material, bool isFront, bool endsMedium, float wavelength) {
    fromDenser = !isFront;
    if (!isSolidGlass(material) || surface.transmission == 0.0) return media;
    Boundary boundary = boundaryAt(media, instance, iorAt(surface.ior, material.dispersion, wavelength),
                                   isFront, endsMedium, wavelength);
    fromDenser = boundary.eta < 1.0;
    surface.ior = fromDenser ? 1.0 / boundary.eta : boundary.eta;
    return boundary.beyond;
}
