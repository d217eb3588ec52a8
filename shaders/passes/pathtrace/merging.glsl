// Photon merging: the light that photons have brought to a path's first rough vertex.
#include "lib/fog.glsl"
#include "lib/materials/bsdf.glsl"
#include "passes/pathtrace/path.glsl"
#include "passes/pathtrace/survey.glsl"
#include "passes/photons/map.glsl"
#include "passes/photons/weights.glsl"

const float CURVE_MARGIN = 0.2; // of a cell: how far a surface may bend away from its tangent plane

const uint FINE_FROM = 32u; // photons in a coarse cell of a caustic

struct MergedLight {
    vec3 caustic;
    vec3 bounced;
    float area; // of a coarse cell, which MIS goes by whichever grid is read
};

bool mayMerge(Path path) { return HAS_PHOTONS && integrator.photons.count > 0u && path.etendue == 0.0; }

// The etendue of a merge over `area`, for a direction that a path takes with `pdf`.
float etendueOf(float area, float cosine, float pdf) {
    return max(area * abs(cosine) / max(pdf, 1e-9), 1e-35);
}

// The light of one photon, times the area over which it is spread.
vec3 lightOf(StoredPhoton photon, Path path, BsdfEvaluation scattering, float cosine, float area) {
    uint bounces = batch.depth + 1u + photon.bounces;
    if (bounces < integrator.firstBounce || bounces > integrator.bounces) return vec3(0.0);
    return path.throughput * scattering.value * photon.flux *
           mergeWeight(etendueOf(area, cosine, scattering.pdf), photon.density);
}

// A cell's light, with the component that most of it is from.
struct Gathered {
    vec3 light;
    uint offers; // to its slots, by any cell: a choice that goes by this has no bias
    float brightest;
    uint component;
};

const Gathered NOTHING_GATHERED = Gathered(vec3(0.0), 0u, 0.0, 0u);

// Gives the photon in a slot. It stands for all that were offered there, unless it is another cell's.
float photonsIn(inout Gathered gathered, uint slot, uint key, out StoredPhoton photon) {
    uint count = photonTallies[countAt(slot)];
    gathered.offers += count;
    if (count == 0u) return 0.0;
    photon = unpackPhoton(photonMap[slot]);
    return photon.checksum == checksumOf(key) ? float(count) : 0.0;
}

void gather(inout Gathered gathered, vec3 light, uint component) {
    gathered.light += light;
    if (sum(light) > gathered.brightest) gathered.component = component;
    gathered.brightest = max(gathered.brightest, sum(light));
}

// Looks through the column of cells that the surface crosses, so that the area does not depend on its slope.
Gathered gatherColumn(Path path, SurfaceInteraction interaction, Bsdf bsdf, uint grid, float size,
                      float area) {
    vec3 normal = interaction.normal, slope = abs(normal), place = inCells(interaction.position, size);
    if (grid == FINE_GRID) place *= FINE_CELLS;
    vec3 axis = slope.x >= max(slope.y, slope.z) ? vec3(1.0, 0.0, 0.0)
                : slope.y >= slope.z             ? vec3(0.0, 1.0, 0.0)
                                                 : vec3(0.0, 0.0, 1.0);
    vec3 rises = (1.0 - axis) * -normal / dot(normal, axis);
    float side = dot(normal, path.ray.direction) < 0.0 ? 1.0 : -1.0;
    float middle = dot(place, axis) + dot(rises, 0.5 - fract(place)),
          reach = 0.5 * sum(abs(rises)) + CURVE_MARGIN;
    float level = floor(middle - reach), perArea = (grid == FINE_GRID ? square(FINE_CELLS) : 1.0) / area;
    Gathered gathered = NOTHING_GATHERED;
    for (; level <= middle + reach; level++) {
        uint key = cellKey(mix(floor(place), vec3(level), axis), size, grid), slot = firstSlot(key);
        do {
            StoredPhoton photon;
            float count = photonsIn(gathered, slot, key, photon);
            if (count == 0.0 || !hasGlass(bsdf) && side * dot(normal, photon.toLight) <= 0.0) continue;
            vec3 light = lightOf(photon, path, evaluateBsdf(bsdf, photon.toLight),
                                 dot(bsdf.axes[2], photon.toLight), area);
            gather(gathered, count * perArea * light, photon.component);
        } while (++slot % SLOTS_A_CELL != 0u);
    }
    return gathered;
}

MergedLight mergeAtSurface(Path path, SurfaceInteraction interaction, Bsdf bsdf) {
    float size = cellSize(interaction.position, false);
    MergedLight merged = MergedLight(vec3(0.0), vec3(0.0), square(size) / largest(abs(interaction.normal)));
    uint grid = BOUNCED_GRID, offers = 0u;
    // All lanes leave together: lavapipe 22 spoils the results of those that leave such a loop early.
    do {
        if (grid == FINE_GRID && offers < FINE_FROM) continue;
        Gathered gathered = gatherColumn(path, interaction, bsdf, grid, size, merged.area);
        offers = gathered.offers;
        if (grid == BOUNCED_GRID) merged.bounced = gathered.light;
        else merged.caustic = gathered.light;
        if (grid != FINE_GRID && isSurveyed(path.id)) tallyLight(gathered.component, gathered.light);
    } while (++grid <= FINE_GRID);
    return merged;
}

MergedLight mergeInFog(Path path, vec3 position) {
    float size = cellSize(position, true), area = scene.fogDensity * size * size * size;
    uint key = cellKey(floor(inCells(position, size)), size, FOG_GRID), slot = firstSlot(key);
    Gathered gathered = NOTHING_GATHERED;
    do {
        StoredPhoton photon;
        float count = photonsIn(gathered, slot, key, photon);
        if (count == 0.0) continue;
        float phase = henyeyGreenstein(dot(path.ray.direction, photon.toLight));
        gather(gathered, count * lightOf(photon, path, BsdfEvaluation(vec3(phase), phase), 1.0, area) / area,
               photon.component);
    } while (++slot % SLOTS_A_CELL != 0u);
    if (isSurveyed(path.id)) tallyLight(gathered.component, gathered.light);
    return MergedLight(vec3(0.0), gathered.light, area);
}

// These give a path's share of light that photons could have brought too.
bool competes(Path path) { return HAS_PHOTONS && path.lobe > 0.0; }

float shareOfNearLight(Path path, uint emitter, vec3 origin, vec3 direction, float distance) {
    if (!HAS_EMITTERS || !competes(path) || emitter == NONE) return 1.0;
    Source source = nearSource(loadEmitter(emitter), origin + distance * direction, -direction);
    return pathWeight(path.etendue, photonDensity(source, path.lobe, distance));
}

float shareOfDistantLight(Path path, vec3 origin, vec3 direction, float pdf) {
    if (!competes(path)) return 1.0;
    return pathWeight(path.etendue,
                      photonDensity(distantSource(origin, direction, pdf), path.lobe, INFINITE));
}
