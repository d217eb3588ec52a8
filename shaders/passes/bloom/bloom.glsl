// Bloom's coarse grid, and how the tone map reads it.

const int THRESHOLDED = 0, BLURRED = 1; // the layers of bloomImage

ivec2 bloomCells() { return (picture.size + bloom.cell - 1) / bloom.cell; }

vec3 bloomCell(int x, int y) { return imageLoad(bloomImage, ivec3(x, y, BLURRED)).rgb; }

vec3 bloomAt(ivec2 pixel) {
    if (bloom.cell == 0) return vec3(0.0);
    vec2 place = max((vec2(pixel) + 0.5) / float(bloom.cell) - 0.5, 0.0), blend = fract(place);
    ivec2 low = ivec2(place), high = min(low + 1, bloomCells() - 1);
    return mix(mix(bloomCell(low.x, low.y), bloomCell(high.x, low.y), blend.x),
               mix(bloomCell(low.x, high.y), bloomCell(high.x, high.y), blend.x), blend.y);
}
