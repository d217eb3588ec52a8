// Sums up the tiles.
#include "passes/svgf/tiles.glsl"

void main() {
    ivec2 place = ownPixel();
    uint signal = stage.signal;
    if (!isWithin(place, tileCounts())) return;
    float pixels = 0.0, present = 0.0, fresh = 0.0, past = 0.0, variance = 0.0, squares = 0.0, total = 0.0,
          brightest = 0.0;
    bool isEmpty = true;
    for (int tap = 0; tap < TILE * TILE; tap++) {
        uvec4 words = imageLoad(
            scratchImage, inScratch(min(place * TILE + ivec2(tap % TILE, tap / TILE), camera.size - 1)));
        History history = unpackHistory(words.xyz);
        float drawn = uintBitsToFloat(words.w), mean = luminance(history.color),
              counts = history.frames > 0.0 && drawn >= 0.0 ? 1.0 : 0.0;
        isEmpty = isEmpty && drawn == ABSENT;
        total += max(drawn, 0.0);
        brightest = max(brightest, drawn);
        present += drawn < 0.0 ? 0.0 : 1.0;
        pixels += counts;
        fresh += counts * drawn;
        past += counts * mean;
        variance += counts * history.variance;
        squares += counts * square(drawn - mean);
    }
    float scale = 1.0 / max(pixels, 1.0);
    variance = max(scale * variance, scale * squares - square(scale * (fresh - past)));
    float drift = temporal.keptShare == 1.0 ? loadTile(signal, place).drift : 0.0;
    drift = mix(drift, scale * (fresh - past), 1.0 / DRIFT_FRAMES);
    storeTile(signal, place,
              Tile(isEmpty ? -1.0 : pixels, scale * fresh, scale * past, variance,
                   max(total - brightest, 0.0) / max(present - 1.0, 1.0), drift));
}
