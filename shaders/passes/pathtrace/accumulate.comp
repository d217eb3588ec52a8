// Folds a batch's samples into the running mean of each pixel.
#include "passes/pathtrace/survey.glsl"

layout(local_size_x = GROUP_SIZE) in;

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= batch.pixels) return;
    ivec3 pixel = ivec3(pixelAt(batch.firstPixel + index), integrator.filmLayer);
    vec4 mean = vec4(0.0);
    if (batch.firstSample > 0u) mean = imageLoad(filmImage, pixel);
    // One at a time, so that the result does not depend on how samples were batched.
    for (uint taken = 0u; taken < batch.samples; taken++) {
        vec4 radiance = radianceOf(pathAt(index, taken));
        if (!isFinite(sum(radiance.rgb))) radiance = mean; // one NaN would stay for good
        if (radiance.a > 0.0 && isSurveyed(pathAt(index, taken))) tallyPath(radiance.rgb);
        mean = fma(radiance - mean, vec4(1.0 / float(batch.firstSample + taken + 1u)), mean);
    }
    imageStore(filmImage, pixel, mean);
}
