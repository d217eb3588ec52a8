// What stands in for a volume's surface in the outputs and the data views.
#include "lib/volumes/marching.glsl"
#include "passes/pathtrace/camera_rays.glsl"

// In a cutout, volumes belong to the subject.
bool holdsVolumesOut() { return batch.depth == 0u && camera.layer >= LAYER_GROUND; }

struct VolumeCover {
    float opacity;
    vec3 albedo;
    // Of the first point at which a volume has stopped half of the light.
    uint row; // NONE if there is none
    float distance;
    vec3 normal;
};

VolumeCover volumeCoverOf(Ray ray) {
    VolumeCover cover = VolumeCover(0.0, vec3(0.0), NONE, INFINITE, vec3(0.0));
    RandomStream unused = 0u;
    float weights = 1e-30;
    for (uint number = 0u; number < scene.volumeCount; number++) {
        Volume volume = volumeNumbered(number);
        March march = marchThrough(volume, ray, 0.5, unused);
        float opacity = 1.0 - march.transmittance;
        if (opacity <= 0.0) continue;
        float share = shareThroughOthers(number, ray, march.distance / opacity, 0.5);
        cover.opacity = mix(cover.opacity, 1.0, opacity);
        cover.albedo += share * march.albedo;
        weights += share * opacity;
        if (march.halfHidden >= cover.distance) continue;
        cover.row = volume.row;
        cover.distance = march.halfHidden;
        cover.normal = volumeNormal(volume, ray.origin + cover.distance * ray.direction, ray.direction, 1.0);
    }
    cover.albedo /= weights;
    return cover;
}
