// Each signal's means over tiles of pixels. A change in noisy light shows there long before it does in one
// pixel.
#include "passes/svgf/history.glsl"

const int TILE = int(BAND_ROWS);

// Of the pixels that have a history.
struct Tile {
    float pixels;
    float fresh, past; // luminance
    float variance;    // of one pixel's difference between those two
    float typical;     // the fresh luminance, hardly raised by a few bright samples
};

ivec2 tileCounts() { return (camera.size + TILE - 1) / TILE; }

void storeTile(uint signal, ivec2 place, Tile tile) {
    imageStore(tilesImage, ivec3(place, signal),
               uvec4(floatBitsToUint(vec3(tile.fresh, tile.past, tile.variance)),
                     packPair(tile.typical, tile.pixels)));
}

Tile tileAround(uint signal, ivec2 pixel) {
    vec2 place = (vec2(pixel) + 0.5) / float(TILE) - 0.5, blend = fract(place);
    vec4 total = vec4(0.0);
    float pixels = 1e-9, squares = 1e-18;
    [[unroll]] for (int tap = 0; tap < 4; tap++) {
        ivec2 offset = ivec2(tap & 1, tap >> 1);
        uvec4 words = imageLoad(
            tilesImage, ivec3(clamp(ivec2(floor(place)) + offset, ivec2(0), tileCounts() - 1), signal));
        vec2 weights = mix(1.0 - blend, blend, vec2(offset)) + 0.3, more = unpackPair(words.w);
        float weight = weights.x * weights.y;
        total += weight * more.y * vec4(uintBitsToFloat(words.xyz), more.x);
        pixels += weight * more.y;
        squares += weight * weight * more.y;
    }
    total /= pixels;
    return Tile(pixels * pixels / squares, total.x, total.y, total.z, total.w);
}
