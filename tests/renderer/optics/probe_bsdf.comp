// Runs the material's BSDF over many directions. `meter` holds its inputs, and `queues` takes the results.
#include "lib/materials/bsdf.glsl"

layout(local_size_x = GROUP_SIZE) in;

Bsdf givenBsdf() {
    SurfaceInteraction interaction;
    interaction.normal = interaction.shadingNormal = vec3(0.0, 0.0, 1.0);
    interaction.tangents[0] = mat2x3(1.0);
    Surface s = Surface(GIVEN_SURFACE, interaction.normal, interaction.normal);
    return bsdfAt(s, interaction, vec3(meter[0], meter[1], meter[2]), meter[3] != 0.0, meter[2] < 0.0);
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    Bsdf bsdf = givenBsdf();
    vec3 u = uintBitsToFloat(queues[2u * index].xyz), direction = uintBitsToFloat(queues[2u * index + 1u].xyz);
    if (direction == vec3(0.0)) {
        BsdfSample bounce = sampleBsdf(bsdf, u.xy, u.z);
        queues[2u * index] = floatBitsToUint(vec4(bounce.weight, bounce.pdf));
        queues[2u * index + 1u] = floatBitsToUint(vec4(bounce.direction, 0.0));
    } else {
        BsdfEvaluation scattering = evaluateBsdf(bsdf, direction);
        queues[2u * index] = floatBitsToUint(vec4(scattering.value, scattering.pdf));
    }
}
