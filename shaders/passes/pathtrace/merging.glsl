// Photon merging: the light that photons have brought to a path's first rough vertex.
#include "lib/fog.glsl"
#include "lib/materials/bsdf.glsl"
#include "passes/pathtrace/path.glsl"
#include "passes/pathtrace/survey.glsl"
#include "passes/photons/map.glsl"
#include "passes/photons/weights.glsl"

const float CURVE_MARGIN = 0.2; // of a cell: how far a surface may bend away from its tangent plane

const uint FINE_FROM = 32u; // photons in a coarse cell of a caustic

const float SAME_SURFACE = 0.4; // the least cosine between two of its normals
const float LIFT = 0.1;         // of a cell, for the ray to a photon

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

// A cell can reach through a wall. So its light counts only if a ray gets to one of its photons, chosen by
// RIS.
struct Gathered {
    vec3 light;
    uint offers;    // to its slots, by any cell: a choice that goes by this has no bias
    vec3 toChosen;  // in coarse cells
    uint component; // of the chosen one
};

const Gathered NOTHING_GATHERED = Gathered(vec3(0.0), 0u, vec3(0.0), 0u);

// Gives the photon in a slot. It stands for all that were offered there, unless it is another cell's.
float photonsIn(inout Gathered gathered, uint slot, uint key, out StoredPhoton photon) {
    uint count = photonTallies[countAt(slot)];
    gathered.offers += count;
    if (count == 0u) return 0.0;
    photon = unpackPhoton(photonMap[slot]);
    return photon.checksum == checksumOf(key) ? float(count) : 0.0;
}

// Returns whether this light's photon is now the chosen one.
bool gather(inout Gathered gathered, vec3 light, vec3 toPhoton, uint component, inout float u) {
    gathered.light += light;
    bool isChosen = sum(light) > 0.0 && choose(u, sum(light) / sum(gathered.light));
    if (isChosen) gathered.toChosen = toPhoton;
    if (isChosen) gathered.component = component;
    return isChosen;
}

void sendMergedLight(uint path, Gathered gathered, vec3 origin, vec3 toPhoton) {
    if (!(sum(gathered.light) > 0.0) || !isFinite(sum(gathered.light) + sum(origin) + sum(toPhoton))) return;
    if (isSurveyed(path)) tallyLight(gathered.component, gathered.light);
    Ray ray = Ray(origin, 0.0, unitOr(toPhoton, vec3(0.0, 1.0, 0.0)), length(toPhoton));
    queueShadow(QUEUE_MERGES, ray, path, gathered.light);
}

// Looks through the column of cells that the surface crosses, so that the area does not depend on its slope.
Gathered gatherColumn(Path path, SurfaceInteraction interaction, Bsdf bsdf, uint grid, float size, float area,
                      inout float u) {
    vec3 normal = interaction.normal, slope = abs(normal), place = inCells(interaction.position, size);
    float cells = grid == FINE_GRID ? FINE_CELLS : 1.0;
    place *= cells;
    vec3 axis = slope.x >= max(slope.y, slope.z) ? vec3(1.0, 0.0, 0.0)
                : slope.y >= slope.z             ? vec3(0.0, 1.0, 0.0)
                                                 : vec3(0.0, 0.0, 1.0);
    vec3 rises = (1.0 - axis) * -normal / dot(normal, axis);
    float side = dot(normal, path.ray.direction) < 0.0 ? 1.0 : -1.0;
    float middle = dot(place, axis) + dot(rises, 0.5 - fract(place)),
          reach = 0.5 * sum(abs(rises)) + CURVE_MARGIN;
    float level = floor(middle - reach), perArea = square(cells) / area;
    Gathered gathered = NOTHING_GATHERED;
    for (; level <= middle + reach; level++) {
        vec3 cell = mix(floor(place), vec3(level), axis);
        uint key = cellKey(cell, size, grid), slot = firstSlot(key);
        do {
            StoredPhoton photon;
            float count = photonsIn(gathered, slot, key, photon);
            if (count == 0.0 || !transmits(bsdf) && side * dot(normal, photon.toLight) <= 0.0) continue;
            vec3 toPhoton = cell - place + placeInCell(slot);
            // What lies behind this surface is in another room, unless it is the same surface curving away.
            float facing = side * dot(normal, photon.normal);
            if (side * dot(normal, toPhoton) < 0.0 && (transmits(bsdf) ? abs(facing) : facing) < SAME_SURFACE)
                continue;
            vec3 light = lightOf(photon, path, evaluateBsdf(bsdf, photon.toLight),
                                 dot(bsdf.axes[2], photon.toLight), area);
            gather(gathered, count * perArea * light, toPhoton / cells, photon.component, u);
        } while (++slot % SLOTS_A_CELL != 0u);
    }
    return gathered;
}

// These return the area of a coarse cell, which MIS goes by whichever grid is read. Caustics go to the path
// `lit`.
float mergeAtSurface(Path path, uint lit, SurfaceInteraction interaction, Bsdf bsdf, Sampler source,
                     bool takesBounced) {
    float size = cellSize(interaction.position, false),
          area = square(size) / largest(abs(interaction.normal));
    float u = independent(source, FOR_FOG, batch.depth);
    if (isSurveyed(path.id)) tallyMerge(interaction.position);
    Gathered merged = NOTHING_GATHERED, caustic = NOTHING_GATHERED;
    uint grid = BOUNCED_GRID;
    // All lanes leave together: lavapipe 22 spoils the results of those that leave such a loop early.
    do {
        if (grid == BOUNCED_GRID && !takesBounced || grid == FINE_GRID && caustic.offers < FINE_FROM)
            continue;
        Gathered gathered = gatherColumn(path, interaction, bsdf, grid, size, area, u);
        if (grid == BOUNCED_GRID) merged = gathered;
        else caustic = gathered;
    } while (++grid <= FINE_GRID);
    bool isCaustic = gather(merged, caustic.light, caustic.toChosen, caustic.component, u);
    // Along the tangent plane and above it, so that a surface which curves away is not in the way.
    vec3 up = faceforward(interaction.normal, path.ray.direction, interaction.normal);
    sendMergedLight(isCaustic ? lit : path.id, merged, spawnPoint(interaction, up) + LIFT * size * up,
                    size * (merged.toChosen - dot(merged.toChosen, up) * up));
    return area;
}

float mergeInFog(Path path, vec3 position, float density, float anisotropy, Sampler source) {
    float size = cellSize(position, true), area = density * size * size * size;
    float u = independent(source, FOR_FOG, batch.depth);
    if (isSurveyed(path.id)) tallyMerge(position);
    vec3 place = inCells(position, size);
    uint key = cellKey(floor(place), size, FOG_GRID), slot = firstSlot(key);
    Gathered gathered = NOTHING_GATHERED;
    do {
        StoredPhoton photon;
        float count = photonsIn(gathered, slot, key, photon);
        if (count == 0.0) continue;
        float phase = henyeyGreenstein(dot(path.ray.direction, photon.toLight), anisotropy);
        vec3 light = lightOf(photon, path, BsdfEvaluation(vec3(phase), phase), 1.0, area);
        gather(gathered, count * light / area, placeInCell(slot) - fract(place), photon.component, u);
    } while (++slot % SLOTS_A_CELL != 0u);
    sendMergedLight(path.id, gathered, position, size * gathered.toChosen);
    return area;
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
