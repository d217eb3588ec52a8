// What a shadow ray keeps when it goes straight through a smooth pane.
#include "lib/materials/surface.glsl"
#include "lib/materials/thin_film.glsl"

// Black for any other surface.
vec3 paneTransmittance(Ray ray, Hit hit) {
    Instance instance = loadInstance(hit.instanceId);
    Material material = loadMaterial(instance.material);
    if ((material.flags & MATERIAL_CLEAR) == 0u) return vec3(0.0);
    SurfaceInteraction interaction = interactionAt(ray, hit, instance);
    if (!HAS_TEXTURED_PANES) material.textureSlots = 0u; // which compiles their filter out
    Surface s = surfaceAt(instance, material, interaction, SHARPEST);
    vec3 f0 = min(f0OfIor(s.ior) * s.specularColor, 1.0);
    float cosine = abs(dot(s.normal, ray.direction));
    vec3 reflected = glassReflectance(cosine, s.ior, f0, s.specular);
    if (HAS_IRIDESCENCE && s.iridescence > 0.0)
        reflected =
            mix(reflected, filmReflectance(cosine, s.iridescenceThickness, s.iridescenceIor, f0 * s.specular),
                s.iridescence);
    return (1.0 - s.metallic) * s.transmission * (1.0 - largest(reflected)) * s.color;
}
