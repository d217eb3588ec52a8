// Multiplies the albedo back into each signal (remodulation), and adds them up.
// Each pixel takes the motion of whichever surface gives it the most light.
#include "passes/svgf/pixels.glsl"

struct Leader {
    float strength;
    float depth;
    uint motionVector;
};

void main() {
    ivec2 pixel = ownPixel(1u);
    if (!isWithin(pixel, camera.size)) return;
    uvec4 seen = imageLoad(colorImage, pixel);
    vec3 color = unpackColor(seen.xy);
    vec2 seenStrengths = unpackPair(seen.w); // of the base and of the gloss
    Leader base = Leader(seenStrengths.x, 0.0, 0u), other = Leader(0.0, 0.0, 0u);
    [[unroll]] for (uint signal = 0u; signal < SIGNALS; signal++) {
        Illumination light = unpackIllumination(imageLoad(sourceImage, ivec3(pixel, signal)));
        if (light.depth == 0.0) continue;
        uvec4 motion = imageLoad(motionImage, ivec3(pixel, signal));
        vec3 remodulated = light.color * unpackMotion(motion).albedo;
        color += remodulated;
        Leader own = Leader(luminance(remodulated), abs(light.depth), motion.z);
        if (signal <= DIRECT) {
            base = Leader(base.strength + own.strength, own.depth, own.motionVector);
        } else if (!isFog(signal)) {
            if (signal == GLOSS) own.strength += seenStrengths.y;
            if (own.strength > other.strength) other = own;
        }
    }
    Leader leader = other.strength > base.strength ? other : base;
    imageStore(colorImage, pixel,
               uvec4(packColor(color), leader.motionVector, packPair(leader.depth, unpackPair(seen.z).x)));
}
