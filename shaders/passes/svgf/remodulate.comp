// Takes the filter's last round, multiplies the albedo back into each signal (remodulation), and adds them
// up. Each pixel takes the motion of whichever surface gives it the most light.
#include "passes/svgf/atrous.glsl"
#include "passes/svgf/tiles.glsl"

const float CERTAINTY = 3.0, NOTICED_CHANGE = 0.05;

struct Leader {
    float strength;
    float depth;
    uint motionVector;
};

void main() {
    ivec2 pixel = ownPixel();
    if (!isWithin(pixel, camera.size)) return;
    uvec4 seen = imageLoad(colorImage, pixel);
    vec3 color = unpackColor(seen.xy);
    vec2 seenStrengths = unpackPair(seen.w); // of the base and of the gloss
    Leader base = Leader(seenStrengths.x, 0.0, 0u), other = Leader(0.0, 0.0, 0u);
    for (uint signal = 0u; signal < SIGNALS; signal++) {
        Illumination light = unpackIllumination(imageLoad(sourceImage, ivec3(pixel, signal)));
        if (light.depth == 0.0) continue;
        if (isNoisy(light)) light.color = filtered(light, pixel, signal).rgb;
        uvec4 motion = imageLoad(motionImage, ivec3(pixel, surfaceOf(signal)));
        vec3 remodulated = light.color * unpackMotion(motion).albedo;
        color += remodulated;
        Leader own = Leader(luminance(remodulated), abs(light.depth), motion.z);
        if (signal <= DIRECT) {
            base = Leader(base.strength + own.strength, own.depth, own.motionVector);
        } else if (!isFog(signal) || HAS_VOLUMES) {
            if (signal == GLOSS) own.strength += seenStrengths.y;
            if (own.strength > other.strength) other = own;
        }
    }
    Leader leader = other.strength > base.strength ? other : base;
    // The sign tells TAA where the light is changing.
    if (temporal.mayChange != 0u) {
        Tile tile = tileAround(DIRECT, pixel);
        if (changeOf(tile, CERTAINTY) > NOTICED_CHANGE * tile.past) leader.depth = -leader.depth;
    }
    imageStore(colorImage, pixel,
               uvec4(packColor(color), leader.motionVector, packPair(leader.depth, unpackPair(seen.z).x)));
}
