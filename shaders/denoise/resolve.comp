// Temporal anti-aliasing and upscaling: the jittered samples of many frames, gathered at the display's size.
#include "denoise/layers.glsl"

layout(local_size_x = FILTER_COLUMNS, local_size_y = BAND_ROWS) in;

// Keys' cubic. It is sharper than Catmull and Rom's, as each frame's resampling blurs the history again.
vec4 cubicWeights(float t) {
    float a = -U(5), s = 1.0 - t;
    return vec4(a * t * s * s, ((a + 2.0) * t - a - 3.0) * t * t + 1.0, ((a + 2.0) * s - a - 3.0) * s * s + 1.0, a * s * t * t);
}

struct Past {
    vec3 color;
    float frames;
    float flicker; // how far samples have strayed from the colour
    vec2 back;
};

Past pastAt(vec2 place) {
    uint layer = 1u - uint(frame.resolvedLayer);
    ivec2 low = ivec2(floor(place)), last = frame.previousResolvedSize - 1;
    vec2 blend = place - vec2(low);
    vec4 across = cubicWeights(blend.x), down = cubicWeights(blend.y);
    Past past = Past(vec3(0.0), 0.0, 0.0, vec2(0.0));
    vec3 least = vec3(INFINITE), most = vec3(0.0);
    float total = 0.0;
    for (int y = 0; y < 4; y++) {
        for (int x = 0; x < 4; x++) {
            bool isInnerX = x == 1 || x == 2, isInnerY = y == 1 || y == 2;
            if (IS_FRUGAL && !isInnerX && !isInnerY) continue;
            uvec4 words = fetch(layer, clamp(low + ivec2(x, y) - 1, ivec2(0), last));
            vec3 color = unpackColor(words.xy);
            past.color += across[x] * down[y] * color;
            total += across[x] * down[y];
            if (isInnerX && isInnerY) {
                float weight = (x == 1 ? 1.0 - blend.x : blend.x) * (y == 1 ? 1.0 - blend.y : blend.y);
                past.frames += weight * float(words.w >> 1 & 0x7fffu) / 64.0;
                past.flicker += weight * unpackPair(words.w).y;
                past.back += weight * unpackBack(words.z);
                least = min(least, color);
                most = max(most, color);
            }
        }
    }
    past.color = clamp(past.color / total, U(6) * least, most / U(6)); // no dark rings around lamps
    return past;
}

void main() {
    ivec2 pixel = ownPixel(1u);
    if (!isWithin(pixel, frame.resolvedSize)) return;
    vec2 inPicture = (vec2(pixel) + 0.5) / vec2(frame.resolvedSize), place = inPicture * vec2(frame.size) - frame.jitter;
    ivec2 nearest = ivec2(floor(place + 0.5));
    // A Gaussian as wide as a pixel's box. While things move there is no time to fill so fine a grid.
    float enlarged = float(frame.resolvedSize.y) / float(frame.size.y), narrowed = U(7) * (frame.stillFrames > 0u ? enlarged * enlarged : enlarged);

    vec4 sharp = vec4(0.0), soft = vec4(0.0);
    vec3 least = vec3(INFINITE), most = vec3(0.0);
    float closest = INFINITE, covered = 0.0;
    uint back = 0u;
    for (int tap = 0; tap < 9; tap++) {
        ivec2 offset = ivec2(tap % 3 - 1, tap / 3 - 1);
        uvec4 words = fetch(COLORS, clamp(nearest + offset, ivec2(0), frame.size - 1));
        vec3 color = unpackColor(words.xy);
        vec2 away = vec2(nearest + offset) - place, surface = unpackPair(words.w);
        sharp += exp(-narrowed * dot(away, away)) * vec4(color, 1.0);
        soft += exp(-2.0 * dot(away, away)) * vec4(color, 1.0);
        least = min(least, color);
        most = max(most, color);
        float rank = surface.x * (1.0 + U(8) * dot(away, away));
        if (rank < closest) {
            closest = rank;
            back = words.z;
        }
        if (tap == 4) covered = surface.y;
    }
    sharp *= narrowed / PI;
    soft /= soft.a;

    vec2 motion = unpackBack(back), before = inPicture + motion;
    Past past = Past(vec3(0.0), 0.0, 0.0, motion);
    if (frame.keptPictureShare > 0.0 && before == clamp(before, 0.0, 1.0)) past = pastAt(before * vec2(frame.previousResolvedSize) - 0.5);
    float slip = length((past.back - motion) * vec2(frame.resolvedSize)), speed = length(motion * vec2(frame.resolvedSize));
    // Detail finer than a pixel is missing from many frames. It may stay if it moves along and the light is steady.
    float trust = (frame.stillFrames > 0u ? 1.0 : saturate(1.0 - U(9) * slip)) * (frame.mayChange != 0u ? U(10) : 1.0);
    vec3 slack = trust * (U(11) * past.flicker + U(12) * soft.rgb);
    vec3 allowed = clamp(past.color, least - slack, most + slack);
    float cut = sum(abs(allowed - past.color)) / (sum(allowed + past.color) + 1e-30);
    float longest = frame.stillFrames > 0u ? U(13) + float(frame.stillFrames) / 2.0 : mix(U(13), U(14), saturate(2.0 * speed)) / (1.0 + U(15) * slip);
    float frames = min(past.frames * frame.keptPictureShare, longest) * (1.0 - saturate(2.0 * cut));

    vec4 fresh = sharp + soft * (0.01 + 0.5 * saturate(1.0 - frames));
    float share = fresh.a / (frames + fresh.a);
    vec3 color = mix(allowed, fresh.rgb / fresh.a, share);
    float stray = abs(luminance(fresh.rgb / fresh.a - color));
    float flicker = mix(min(past.flicker, 2.0 * luminance(allowed)), stray, share);
    uint state = packPair(0.0, flicker) | uint(64.0 * min(frames + fresh.a, 500.0)) << 1 | uint(covered > 0.5);
    store(uint(frame.resolvedLayer), pixel, uvec4(packColor(max(color, 0.0)), back, state));
}
