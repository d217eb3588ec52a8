// The outputs beside the colour (AOVs), from what camera rays met. engine/renderer/outputs.py lists them.
// HAS_BLENDING is set only where those rays have gathered a veil.
#include "lib/materials/surface.glsl"
#include "passes/pathtrace/ray_cones.glsl"
#include "passes/pathtrace/veil.glsl"
#include "passes/pathtrace/volume_outputs.glsl"

layout(local_size_x = GROUP_SIZE) in;

uint pixelIndex;
uint samplesSoFar;

// `plane` is where an output starts in the buffer, or NONE if these rays are not for it.
void write(uint plane, uint channels, uint channel, float value) {
    if (plane == NONE) return;
    uint at = plane + channels * pixelIndex + channel;
    float mean = samplesSoFar == 0u ? value : uintBitsToFloat(aovs[at]);
    aovs[at] = floatBitsToUint(samplesSoFar == 0u ? value : mean + (value - mean) / float(samplesSoFar + 1u));
}

void write(uint plane, float value) { write(plane, 1u, 0u, value); }

void write(uint plane, vec3 value) {
    write(plane, 3u, 0u, value.x);
    write(plane, 3u, 1u, value.y);
    write(plane, 3u, 2u, value.z);
}

// Whole numbers are never averaged.
void write(uint plane, uint value) {
    if (plane != NONE) aovs[plane + pixelIndex] = value;
}

void write(uint plane, uvec2 value) {
    write(plane == NONE ? NONE : plane + pixelIndex, value.x);
    write(plane == NONE ? NONE : plane + pixelIndex + 1u, value.y);
}

void writeOutputs(Path path, Hit hit) {
    SurfaceInteraction interaction;
    Surface surface;
    if (isHeldOut(hit)) hit = MISS;
    bool isHit = !isMiss(hit);
    if (isHit) {
        Instance instance = loadInstance(hit.instanceId);
        interaction = interactionAt(path.ray, hit, instance);
        vec2 footprint = footprintOf(path, interaction, samplerOf(path.id), samplesSoFar + 1u);
        surface = surfaceAt(instance, loadMaterial(instance.material), interaction, footprint);
    }
    vec4 albedo = isHit ? vec4(surface.color, 1.0) : vec4(0.0);
    if (HAS_VOLUMES) {
        if (isHit) path.ray.end = interaction.distance;
        VolumeCover cover = volumeCoverOf(path.ray);
        albedo = mix(albedo, holdsVolumesOut() ? vec4(0.0) : vec4(cover.albedo, 1.0), cover.opacity);
        if (cover.row != NONE) {
            isHit = true;
            hit.instanceId = cover.row;
            interaction.distance = cover.distance;
            surface.normal = cover.normal;
        }
    }
    float depthPerDistance = isPanorama() ? 1.0 : -dot(path.ray.direction, camera.inverseView[2].xyz);
    write(integrator.planes.alpha, albedo.a);
    write(integrator.planes.albedo, albedo.rgb);
    write(integrator.planes.depth,
          isHit ? interaction.distance * depthPerDistance : uintBitsToFloat(0x7f800000u));
    write(integrator.planes.normal, isHit ? surface.normal : vec3(0.0));
    write(integrator.planes.instance, hit.instanceId);
    write(integrator.planes.element, uvec2(hit.instanceId, hit.primitive));
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= batch.pixels) return;
    ivec2 pixel = pixelAt(batch.firstPixel + index);
    pixelIndex = uint(pixel.y * camera.size.x + pixel.x);
    for (uint taken = 0u; taken < batch.samples; taken++) {
        samplesSoFar = integrator.temporal.samplesBefore + batch.firstSample + taken;
        uint path = pathAt(index, taken);
        bool isVeiled = HAS_BLENDING && stratified(Sampler(pixelIndex, samplesSoFar), FOR_FOG, 0u).x >=
                                            loadVeil(path).transmittance;
        writeOutputs(loadPath(path), loadHit(isVeiled ? veilHitAt(path) : path));
    }
}
