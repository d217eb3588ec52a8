// Photons are aimed at targets: balls around the glass and mirrors that can cast caustics.
// The host weighs each by the light that it has brought to the picture, for near and for distant lights
// apart.
#include "lib/camera.glsl"
#include "lib/lights/lights.glsl"

const float FAR_TARGET_SHARE = 0.4; // of a near light's photons for a tiny target, against one all around it

// The directions from a light toward a target: a cap of `height`, which is 2 from inside the target.
struct Cone {
    vec3 axis;
    float height;
    float weight;
};

Cone coneToward(uint target, vec3 position, float lightRadius) {
    vec4 ball = integrator.photons.targets[target];
    float height = capOfUnitSphere((ball.xyz - position) / (ball.w + lightRadius));
    return Cone(unitOr(ball.xyz - position, vec3(0.0, 1.0, 0.0)), max(height, 1e-9),
                integrator.photons.weights[target].x * (FAR_TARGET_SHARE + 0.5 * height));
}

bool isWithinCap(vec3 direction, vec3 axis, float height) {
    return dot(direction - axis, direction - axis) <= 2.0 * height;
}

bool isPoint(Emitter emitter) { return (emitter.kind & EMITTER_POINT) != 0u; }

// A spot light sends half of its photons within its own cone, which may be far narrower than any target's.
float spotHeight(Emitter emitter) {
    return isPoint(emitter) && emitter.c.y > 0.0 ? 1.0 + emitter.c.z / emitter.c.y : 0.0;
}

// Over solid angle. `allAround` is the pdf of directions from inside a target.
float directionPdf(Emitter emitter, vec3 position, vec3 direction, float allAround) {
    float total = 0.0, pdf = 0.0, radius = isPoint(emitter) ? emitter.c.x : 0.0, spot = spotHeight(emitter);
    for (uint target = 0u; target < integrator.photons.targetCount; target++) {
        Cone cone = coneToward(target, position, radius);
        total += cone.weight;
        if (cone.height == 2.0) pdf += cone.weight * allAround;
        else if (isWithinCap(direction, cone.axis, cone.height))
            pdf += cone.weight / (2.0 * PI * cone.height);
    }
    pdf /= total;
    return spot > 0.0 ? 0.5 * (pdf + float(isWithinCap(direction, emitter.b, spot)) / (2.0 * PI * spot))
                      : pdf;
}

// Over the area across `direction`, of a distant light's photons along the line through `position`.
float linePdf(vec3 position, vec3 direction) {
    float pdf = 0.0;
    for (uint target = 0u; target < integrator.photons.targetCount; target++) {
        vec4 ball = integrator.photons.targets[target];
        vec3 across = cross(ball.xyz - position, direction);
        if (dot(across, across) <= square(ball.w))
            pdf += integrator.photons.weights[target].y / (PI * square(ball.w));
    }
    return pdf;
}
