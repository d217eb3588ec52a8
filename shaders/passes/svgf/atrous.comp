// A round of the a-trous filter, from one image to the other. Both already mark where a signal is absent.
#include "passes/svgf/atrous.glsl"
#include "passes/svgf/tiles.glsl"

void main() {
    ivec2 pixel = ownPixel(SIGNALS);
    uint signal = ownSignal();
    if (!isWithin(pixel, camera.size) || signal > DIRECT && isTileEmpty(signal, pixel)) return;
    uvec4 words = imageLoad(sourceImage, ivec3(pixel, signal));
    Illumination own = unpackIllumination(words);
    if (own.depth <= 0.0) return;
    if (isNoisy(own)) {
        vec4 smoothed = filtered(own, pixel, signal);
        words.xy = packFour(smoothed.rgb, smoothed.a);
    }
    imageStore(targetImage, ivec3(pixel, signal), words);
}
