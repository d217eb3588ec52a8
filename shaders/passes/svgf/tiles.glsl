// Each signal's means over tiles of pixels. A change in noisy light shows there long before it does in one
// pixel.
#include "passes/svgf/history.glsl"
#include "passes/svgf/pixels.glsl"

const int TILE = int(BAND_ROWS);
const float DRIFT_FRAMES = 8.0;

// Of the pixels that have a history.
struct Tile {
    float pixels;      // negative where the tile has none of the signal
    float fresh, past; // luminance
    float variance;    // of one pixel's difference between those two
    float typical;     // the fresh luminance, less the brightest sample
    float drift;       // fresh less past, over several frames
};

ivec2 tileCounts() { return (camera.size + TILE - 1) / TILE; }

void storeTile(uint signal, ivec2 place, Tile tile) {
    imageStore(tilesImage, ivec3(place, signal),
               uvec4(floatBitsToUint(vec2(tile.fresh, tile.past)), packPair(tile.variance, tile.drift),
                     packPair(tile.typical, tile.pixels)));
}

Tile loadTile(uint signal, ivec2 place) {
    uvec4 words = imageLoad(tilesImage, ivec3(place, signal));
    vec4 more = unpackFour(words.zw);
    return Tile(more.w, uintBitsToFloat(words.x), uintBitsToFloat(words.y), more.x, more.z, more.y);
}

// How far its light has changed beyond chance. `certainty` is in standard errors.
float changeOf(Tile tile, float certainty) {
    return abs(tile.fresh - tile.past) - certainty * sqrt(tile.variance / max(tile.pixels, 1.0));
}

// The same tile, as if the last frames' samples had come at once. Slight changes show in that.
Tile overFrames(Tile tile) {
    tile.fresh = tile.past + tile.drift;
    tile.pixels *= DRIFT_FRAMES;
    return tile;
}

bool isTileEmpty(uint signal, ivec2 pixel) { return loadTile(signal, pixel / TILE).pixels < 0.0; }

Tile tileAround(uint signal, ivec2 pixel) {
    vec2 place = (vec2(pixel) + 0.5) / float(TILE) - 0.5, blend = fract(place), typical = vec2(0.0);
    vec4 total = vec4(0.0);
    float pixels = 1e-9, squares = 1e-18;
    [[unroll]] for (int tap = 0; tap < 4; tap++) {
        ivec2 offset = ivec2(tap & 1, tap >> 1);
        Tile tile = loadTile(signal, clamp(ivec2(floor(place)) + offset, ivec2(0), tileCounts() - 1));
        vec2 weights = mix(1.0 - blend, blend, vec2(offset)) + 0.3;
        float weight = weights.x * weights.y, counted = weight * max(tile.pixels, 0.0);
        total += counted * vec4(tile.fresh, tile.past, tile.variance, tile.drift);
        typical += weight * vec2(tile.typical, 1.0);
        pixels += counted;
        squares += weight * counted;
    }
    total /= pixels;
    return Tile(pixels * pixels / squares, total.x, total.y, total.z, typical.x / typical.y, total.w);
}
