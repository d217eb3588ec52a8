// The point of a volume that stands in for a surface in the outputs.
#include "lib/volumes/marching.glsl"
#include "lib/volumes/tracking.glsl"
#include "passes/pathtrace/camera_rays.glsl"

// In a cutout, volumes belong to the subject.
bool holdsVolumesOut() { return batch.depth == 0u && camera.layer >= LAYER_GROUND; }

struct VolumePoint {
    uint row; // NONE if the ray gets through
    float distance;
    vec3 albedo, normal;
};

// An exact output has the point where half of the light has been stopped, and an averaged one a collision.
VolumePoint volumePointOn(Ray ray, bool isExact, Sampler source) {
    RandomStream stream = streamFor(ray, source.index);
    Flight flight = Flight(INFINITE, 0u);
    if (!isExact) flight = flightThroughVolumes(ray, stratified(source, FOR_FOG, 0u).y, stream);
    for (uint number = 0u; isExact && number < scene.volumeCount; number++) {
        float distance = marchThrough(volumeNumbered(number), ray, 0.5, stream).halfHidden;
        if (distance < flight.distance) flight = Flight(distance, number);
    }
    if (flight.distance == INFINITE) return VolumePoint(NONE, INFINITE, vec3(0.0), vec3(0.0));
    Volume volume = volumeNumbered(flight.volume);
    vec3 position = ray.origin + flight.distance * ray.direction;
    return VolumePoint(volume.row, flight.distance, albedoAt(volume, placeIn(volume, position)),
                       volumeNormal(volume, position, ray.direction, 1.0));
}
