// One scattering of a path: a shadow ray toward a light, and the path's next ray.
#include "lights/lights.glsl"
#include "materials/bsdf.glsl"
#include "paths/fog.glsl"
#include "paths/queues.glsl"

// A path's density when the lights were given all the weight, and only the unsampled sky is left to find.
const float LIGHTS_TAKEN = -1.0;

bool isLastBounce() { return batch.depth + 1u == frame.bounces; }

void sendShadowRay(Path path, vec3 origin, LightSample light, Scattering scattering, bool takesAllWeight) {
    if (batch.depth + 1u < frame.firstBounce) return;
    Ray ray = Ray(origin, 0.0, light.direction, light.distance);
    float weight = light.density > 0.0 && !takesAllWeight ? misWeight(light.density, scattering.density) : 1.0;
    vec3 brought = path.throughput * scattering.value * light.light * weight * fogTransmittance(ray);
    if (largest(brought) > 0.0 && isFinite(sum(brought) + sum(origin) + sum(light.direction))) queueShadow(ray, path.id, brought);
}

// Only paths under a third of their first strength are thinned; harsher settings gave more noise a second.
const float ROULETTE_GAIN = 3.0;

bool survivesRoulette(inout Path path, Sampler source) {
    float strength = largest(path.throughput);
    if (!(strength > 0.0)) return false;
    if (frame.roulette == 0u || batch.depth == 0u || IS_GUIDED && (path.id & GUIDING) != 0u) return true;
    if (HAS_TRANSMISSION && path.medium != NONE) strength *= 2.25; // what leaving the glass gives back
    float chance = saturate(ROULETTE_GAIN * strength);
    if (IS_FRUGAL && path.medium == NONE) chance = min(chance, 0.6);
    path.throughput /= chance;
    return stratified(source, FOR_ROULETTE, batch.depth).x < chance;
}

void sendOn(Path path, Sampler source) {
    bool hasSky = largest(frame.skyTop + frame.skyBottom) > 0.0;
    if (path.density == LIGHTS_TAKEN && !hasSky) return;
    if (!survivesRoulette(path, source) || !isFinite(sum(path.ray.origin) + sum(path.ray.direction))) return;
    if (isLastBounce() && (path.density == LIGHTS_TAKEN || frame.glow == GLOW_NONE)) path.id |= SEEKS_SKY;
    queuePath(path);
}

// Rough bounces blur what lies beyond them, so coarser mipmaps will do there.
vec2 widenedCone(vec2 cone, float distance, float density) {
    return vec2(cone.x + cone.y * distance, density > 0.0 ? max(cone.y, 0.02 * inversesqrt(density)) : cone.y);
}

void scatterInFog(Path path, float distance, Sampler source) {
    vec3 incoming = path.ray.direction, position = path.ray.origin + distance * incoming;
    path.throughput *= frame.fogColor;
    if (HAS_LIGHTS) {
        LightSample light = sampleLights(position, vec3(0.0), source, batch.depth);
        float phase = henyeyGreenstein(dot(incoming, light.direction));
        sendShadowRay(path, position, light, Scattering(vec3(phase), phase), false);
    }
    path.ray = Ray(position, 0.0, sampleHenyeyGreenstein(incoming, stratified(source, FOR_BOUNCE, batch.depth)), INFINITE);
    path.density = henyeyGreenstein(dot(incoming, path.ray.direction));
    path.normal = NO_DIRECTION;
    path.cone = widenedCone(path.cone, distance, path.density);
    sendOn(path, source);
}

// The shadow ray still ends where it did.
void moveOrigin(inout vec3 origin, inout LightSample light, vec3 shift) {
    origin += shift;
    if (light.distance == INFINITE || light.distance <= 0.0 || shift == vec3(0.0)) return;
    vec3 toEnd = light.distance * light.direction - shift;
    light.distance = length(toEnd);
    light.direction = toEnd / light.distance;
}

bool meetsFront(Path path, Contact contact) { return dot(contact.normal, path.ray.direction) <= 0.0; }

uint normalForLights(Bsdf bsdf) { return HAS_EMITTERS && !hasGlass(bsdf) ? packDirection(bsdf.axes[2]) : NO_DIRECTION; }

// So deep in a path, one ray less is worth more than a second way of finding the lights.
bool lightsTakeAll(Bsdf bsdf) {
    bool areEnough = frame.glow != GLOW_UNSAMPLED && frame.skyChance == 0.0;
    return areEnough && isLastBounce() && batch.depth >= 2u && isRoughThroughout(bsdf);
}

// Of several samples of the lights, keeps one in proportion to what it would bring (Talbot et al. 2005).
LightSample chooseLight(vec3 position, Bsdf bsdf, Sampler source, uint candidates, out Scattering scattering) {
    LightSample chosen;
    float total = 0.0, chosenWorth, u = IS_GUIDED ? independent(source, FOR_LENS, batch.depth) : 0.0;
    uint taken = 0u;
    do {
        Sampler own = IS_GUIDED ? Sampler(source.seed, source.index * candidates + taken) : source;
        LightSample light = sampleLights(position, unpackDirection(normalForLights(bsdf)), own, batch.depth);
        Scattering found = evaluateBsdf(bsdf, light.direction);
        float worth = sum(found.value * light.light);
        worth = worth > 0.0 && isFinite(worth) ? worth : 0.0;
        total += worth;
        if (taken == 0u || worth > 0.0 && choose(u, worth / total)) {
            chosen = light;
            chosenWorth = worth;
            scattering = found;
        }
    } while (IS_GUIDED && ++taken < candidates);
    if (IS_GUIDED) chosen.light *= total / (float(candidates) * max(chosenWorth, 1e-37));
    return chosen;
}

// The light that the shadow ray brings goes to the path numbered `lit`.
void lightSurface(Path path, uint lit, Contact contact, Bsdf bsdf, Sampler source, uint candidates) {
    vec3 towardViewer = meetsFront(path, contact) ? contact.normal : -contact.normal;
    path.id = lit;
    if (HAS_LIGHTS && isRoughAnywhere(bsdf)) {
        vec3 position = leavingPoint(contact, towardViewer);
        Scattering scattering;
        LightSample light = chooseLight(position, bsdf, source, candidates, scattering);
        if (hasGlass(bsdf) && dot(light.direction, bsdf.axes[2]) < 0.0) {
            moveOrigin(position, light, -2.0 * contact.clearance * towardViewer);
        } else if (HAS_ATTRIBUTES) {
            // Grazing light starts from the curved surface, or the facets of a smooth mesh would shade each other.
            moveOrigin(position, light, contact.bulge * (1.0 - smoothstep(0.1, 0.2, dot(towardViewer, light.direction))));
        }
        sendShadowRay(path, position, light, scattering, lightsTakeAll(bsdf));
    }
}

void leaveSurface(Path path, Contact contact, Bsdf bsdf, Bounce bounce, uint materialIndex, uint flags, Sampler source) {
    bool fromFront = meetsFront(path, contact);
    vec3 towardViewer = fromFront ? contact.normal : -contact.normal;
    path.throughput *= bounce.weight;
    if (HAS_CLEAR_GLASS && bounce.goesThrough && (flags & MATERIAL_CLEAR) != 0u) {
        // The same ray goes on, as shadow rays do, and keeps the density that they are weighed against.
        float beyond = 2.0 * contact.clearance / max(abs(dot(contact.normal, path.ray.direction)), 1e-3);
        path.ray.start = contact.distance + beyond;
        sendOn(path, source);
        return;
    }
    // A shading normal can aim at the wrong side of the real surface; mirroring loses no light.
    float height = dot(bounce.direction, towardViewer);
    if (height < 0.0 != bounce.goesThrough) bounce.direction -= 2.0 * height * towardViewer;
    if (bounce.goesThrough && !bsdf.isThin) path.medium = fromFront ? materialIndex : NONE;
    path.ray = Ray(leavingPoint(contact, bounce.goesThrough ? -towardViewer : towardViewer), 0.0, bounce.direction, INFINITE);
    path.density = lightsTakeAll(bsdf) ? LIGHTS_TAKEN : bounce.density;
    path.normal = normalForLights(bsdf);
    path.cone = widenedCone(path.cone, contact.distance, bounce.density);
    sendOn(path, source);
}
