// Smears the moving picture along its motion vectors (McGuire et al. 2012, "A Reconstruction Filter for
// Plausible Motion Blur"). Stills are blurred exactly instead.
#include "lib/picture.glsl"
#include "passes/pathtrace/denoiser_inputs.glsl"

const float MOST_TAPS = 16.0;

struct Streak {
    vec2 reach; // in pixels, each way; at most a tile
    float depth;
};

Streak streakAt(ivec2 pixel) {
    uvec4 words = imageLoad(colorImage, ivec2((vec2(pixel) + 0.5) / vec2(picture.size) * vec2(camera.size)));
    vec2 motion = unpackMotionVector(words.z);
    // What was behind the camera a frame ago, or has come from out of view, has jumped rather than moved.
    vec2 reach = length(motion) < 0.5 ? 0.5 * blur.frames * motion * vec2(picture.size) : vec2(0.0);
    return Streak(reach * min(float(blur.tile) / (length(reach) + 1e-6), 1.0), abs(unpackPair(words.w).x));
}

// An anti-aliased edge holds some of the nearer surface, and must move with it.
Streak nearestStreakAround(ivec2 pixel) {
    Streak nearest = streakAt(pixel);
    int step = picture.size.y / camera.size.y;
    for (int corner = 0; corner < 4; corner++) {
        ivec2 place = pixel + step * (2 * ivec2(corner & 1, corner >> 1) - 1);
        Streak other = streakAt(clamp(place, ivec2(0), picture.size - 1));
        if (other.depth < nearest.depth) nearest = other;
    }
    return nearest;
}

ivec2 blurTiles() { return (picture.size + blur.tile - 1) / blur.tile; }

vec2 longer(vec2 a, vec2 b) { return dot(a, a) > dot(b, b) ? a : b; }

vec2 longestNear(ivec2 pixel) {
    vec2 longest = vec2(0.0);
    for (int tap = 0; tap < 9; tap++) {
        ivec2 tile = clamp(pixel / blur.tile + ivec2(tap % 3, tap / 3) - 1, ivec2(0), blurTiles() - 1);
        longest = longer(longest, longestStreaks[tile.y * blurTiles().x + tile.x]);
    }
    return longest;
}

// A pixel shows another for part of the time if the nearer of the two moves far enough.
vec4 blurredAt(ivec2 pixel) {
    vec4 own = pictureAt(pixel), total = vec4(0.0);
    vec2 longest = longestNear(pixel);
    if (length(longest) < 0.5) return own;
    int taps = int(min(2.0 * length(longest) + 2.0, MOST_TAPS));
    Streak here = nearestStreakAround(pixel);
    float dither = fract(dot(vec2(pixel), vec2(0.7548777, 0.5698403))); // Roberts's R2 sequence
    for (int tap = 0; tap < taps; tap++) {
        vec2 offset = longest * (2.0 * (float(tap) + dither) / float(taps) - 1.0);
        // What moves is smeared its own way, which may not be that of its fastest neighbour.
        if (length(here.reach) > 0.5) offset = here.reach * (dot(offset, longest) / dot(longest, longest));
        ivec2 other = clamp(pixel + ivec2(round(offset)), ivec2(0), picture.size - 1);
        Streak there = streakAt(other);
        float reach = length(there.depth < here.depth ? there.reach : here.reach);
        total += mix(own, pictureAt(other), saturate(reach - length(offset) + 1.0));
    }
    return total / float(taps);
}
