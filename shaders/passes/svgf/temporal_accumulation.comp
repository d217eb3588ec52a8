// Adds the new sample to the history, which is cut short where the light has changed, and estimates the noise
// left.
#include "passes/svgf/parameters.glsl"
#include "passes/svgf/tiles.glsl"

const float NEAR_CERTAINTY = 3.0; // in standard errors
const float WIDE_CERTAINTY = 4.0;
const float DRIFT_CERTAINTY = 2.5;
const float DRIFT_LAG_SHARE = 0.15;         // as a drift goes on
const float RARE_LIGHT_DOUBT = 0.3;         // as a share of one find
const float LAG = 0.5;                      // frames of history, times the relative change
const float FIREFLY = 32.0;                 // times the light around it
const float LOW_QUALITY_FIREFLY_GAIN = 2.0; // few paths go on, so each is brighter
const float FIREFLY_GROWTH = 0.58;          // with each frame of history
const float BORROWING = 0.15;               // from the neighbours, by a young pixel
const float DIRECT_BORROWING = 0.033;

// How many frames of history can stay, given the means of a group of pixels. Only a change beyond chance
// counts.
float framesAllowed(Tile group, float certainty) {
    float change = changeOf(group, certainty);
    return change > 0.0 && group.pixels >= 3.0
               ? max(LAG * max(group.fresh, group.past) / change - LAG * 1.3, 0.0)
               : INFINITE;
}

void main() {
    ivec2 pixel = ownPixel();
    uint signal = stage.signal;
    if (!isWithin(pixel, camera.size)) return;
    uvec4 words = imageLoad(illuminationImage, ivec3(pixel, signal));
    Illumination light = unpackIllumination(words);
    if (light.depth <= 0.0) {
        imageStore(historyImage, ivec3(pixel, signal), uvec4(0u));
        return;
    }

    History past;
    vec3 drawnSums = vec3(0.0); // count, luminance, squares
    vec4 olderSums = vec4(0.0); // over pixels with a history: count, fresh, past, squared differences
    vec4 around = vec4(0.0);    // their colours, by their frames
    float variances = 0.0;
    const int reach = LOW_QUALITY ? 1 : 2;
    [[unroll]] for (int y = -reach; y <= reach; y++) {
        [[unroll]] for (int x = -reach; x <= reach; x++) {
            uvec4 near =
                imageLoad(scratchImage, inScratch(clamp(pixel + ivec2(x, y), ivec2(0), camera.size - 1)));
            History history = unpackHistory(near.xyz);
            if (x == 0 && y == 0) past = history;
            float drawn = uintBitsToFloat(near.w), mean = luminance(history.color),
                  counts = history.frames > 0.0 && drawn >= 0.0 ? 1.0 : 0.0;
            drawnSums += drawn < 0.0 ? vec3(0.0) : vec3(1.0, drawn, drawn * drawn);
            olderSums += counts * vec4(1.0, drawn, mean, square(drawn - mean));
            around += history.frames * vec4(history.color, 1.0);
            variances += counts * history.variance;
        }
    }
    float older = max(olderSums.x, 1.0), nearVariance = variances / older;
    Tile wide = tileAround(signal, pixel);
    if (temporal.mayChange != 0u || isGloss(signal) && temporal.stillFrames == 0u) {
        vec3 means = olderSums.yzw / older;
        Tile near = Tile(olderSums.x, means.x, means.y,
                         max(nearVariance, means.z - square(means.x - means.y)), 0.0, 0.0);
        past.frames =
            min(past.frames, min(framesAllowed(near, NEAR_CERTAINTY), framesAllowed(wide, WIDE_CERTAINTY)));
    }
    if (temporal.mayChange != 0u)
        past.frames = min(past.frames, DRIFT_LAG_SHARE * framesAllowed(overFrames(wide), DRIFT_CERTAINTY));

    // A firefly would blot its whole neighbourhood for as long as the history lasts.
    float drawn = luminance(light.color),
          brightest = FIREFLY * max(max(wide.past, 4.0 * wide.typical), olderSums.z / older) *
                      (1.0 + past.frames * FIREFLY_GROWTH);
    if (LOW_QUALITY) brightest *= LOW_QUALITY_FIREFLY_GAIN;
    if (brightest > 0.0 && drawn > brightest) {
        light.color *= brightest / drawn;
        drawn = brightest;
    }
    float frames = past.frames + float(isSampled(light));
    float share = isSampled(light) ? 1.0 / frames : 0.0, surprise = square(drawn - luminance(past.color));
    History now = History(mix(past.color, light.color, share),
                          (1.0 - share) * (past.variance + share * surprise), frames);
    imageStore(historyImage, ivec3(pixel, signal), uvec4(packHistory(now), packPlace(light)));

    drawnSums /= max(drawnSums.x, 1.0);
    float spatial = max(drawnSums.z - square(drawnSums.y), 0.0);
    float temporal = mix(now.variance, nearVariance, parametersOf(signal).sharedVariance),
          young = saturate(1.25 - 0.25 * frames);
    // Where light is rarely found, a few dark pixels together prove little.
    float rare =
        square(min(RARE_LIGHT_DOUBT * wide.variance / (wide.past + 1e-30) * inversesqrt(max(frames, 1.0)),
                   sqrt(wide.variance)));
    temporal = max(temporal, rare);
    float variance =
        mix(temporal, max(spatial, wide.variance) + square(wide.past), young) / max(frames, 0.25);
    // A thin or newly uncovered surface may find no likeness to blur with. Its few samples then say less than
    // its neighbours.
    vec3 guess = around.rgb / max(around.a, 1e-9);
    float doubt = (LOW_QUALITY        ? 0.7
                   : signal == DIRECT ? DIRECT_BORROWING
                                      : BORROWING) *
                  saturate(1.0 - frames / 8.0) * saturate(around.a / 16.0) *
                  min(variance / (square(luminance(guess)) + 1e-36), 4.0);
    // With neither a sample nor a history, the neighbours are all that there is.
    if (frames == 0.0) now.color = around.a > 0.0 ? guess : vec3(drawnSums.y);
    imageStore(illuminationImage, ivec3(pixel, signal),
               uvec4(packFour(mix(now.color, guess, doubt / (1.0 + doubt)), sqrt(variance)), words.zw));
}
