// Multiplies the albedo back into each signal (remodulation), and adds them up.
// Each pixel takes the motion of whichever surface gives it the most light.
#include "passes/svgf/pixels.glsl"

void main() {
    ivec2 pixel = ownPixel(1u);
    if (!isWithin(pixel, camera.size)) return;
    uvec4 seen = imageLoad(colorImage, pixel);
    vec3 color = unpackColor(seen.xy);
    vec2 strengths = unpackPair(seen.w), depths = vec2(0.0); // of the base and of the gloss
    uvec2 motionVectors = uvec2(0u);
    [[unroll]] for (uint signal = 0u; signal < SIGNALS; signal++) {
        Illumination light = unpackIllumination(imageLoad(sourceImage, ivec3(pixel, signal)));
        if (light.depth == 0.0) continue;
        uvec4 motion = imageLoad(motionImage, ivec3(pixel, signal));
        vec3 remodulated = light.color * unpackMotion(motion).albedo;
        color += remodulated;
        if (isGloss(signal)) {
            strengths.y += luminance(remodulated);
            depths.y = abs(light.depth);
            motionVectors.y = motion.z;
        } else if (!isFog(signal)) {
            strengths.x += luminance(remodulated);
            depths.x = abs(light.depth);
            motionVectors.x = motion.z;
        }
    }
    bool followsGloss = depths.y > 0.0 && strengths.y > strengths.x;
    imageStore(colorImage, pixel,
               uvec4(packColor(color), followsGloss ? motionVectors.y : motionVectors.x,
                     packPair(followsGloss ? depths.y : depths.x, unpackPair(seen.z).x)));
}
