// Sums up the tiles.
#include "passes/svgf/tiles.glsl"

void main() {
    ivec2 place = ownPixel(SIGNALS);
    uint signal = ownSignal();
    if (!isWithin(place, tileCounts())) return;
    float pixels = 0.0, present = 0.0, fresh = 0.0, past = 0.0, variance = 0.0, squares = 0.0, roots = 0.0;
    for (int tap = 0; tap < TILE * TILE; tap++) {
        uvec4 words = imageLoad(
            scratchImage, ivec3(min(place * TILE + ivec2(tap % TILE, tap / TILE), camera.size - 1), signal));
        History history = unpackHistory(words.xyz);
        float drawn = uintBitsToFloat(words.w), mean = luminance(history.color),
              counts = history.frames > 0.0 ? 1.0 : 0.0;
        roots += safeSqrt(drawn);
        present += drawn < 0.0 ? 0.0 : 1.0;
        pixels += counts;
        fresh += counts * drawn;
        past += counts * mean;
        variance += counts * history.variance;
        squares += counts * square(drawn - mean);
    }
    float scale = 1.0 / max(pixels, 1.0);
    variance = max(scale * variance, scale * squares - square(scale * (fresh - past)));
    storeTile(signal, place,
              Tile(pixels, scale * fresh, scale * past, variance, square(roots / max(present, 1.0))));
}
