// A round of the a-trous filter, from one image to the other. Both already mark where a signal is absent.
#include "passes/svgf/atrous.glsl"
#include "passes/svgf/tiles.glsl"

void main() {
    ivec2 pixel = ownPixel();
    uint signal = stage.signal;
    if (!isWithin(pixel, camera.size) || signal > DIRECT && isTileEmpty(signal, pixel)) return;
    uvec4 words = imageLoad(sourceImage, texelIn(stage.round, pixel, signal));
    Illumination own = unpackIllumination(words);
    if (own.depth <= 0.0) return;
    if (isNoisy(own)) {
        vec4 smoothed = filtered(own, pixel, signal);
        words.xy = packFour(smoothed.rgb, smoothed.a);
    }
    imageStore(targetImage, texelIn(stage.round + 1u, pixel, signal), words);
}
