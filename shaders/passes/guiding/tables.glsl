// What is stored for a slot: the running shares of its rows of bins and of the bins in each row, and the sums
// that they are learned from.
const uint GUIDE_BINS = GUIDE_SIDE * GUIDE_SIDE, OF_ROWS = GUIDE_SIDE;

const float CDF_STEPS = 32768.0; // two shares lie in a word

struct Cdf {
    vec4 low, high;
};

ivec2 texelOfCdf(uint slot, uint row) {
    return ivec2(slot % GUIDE_WIDTH * (GUIDE_SIDE + 1u) + row, slot / GUIDE_WIDTH);
}

Cdf loadCdf(uint slot, uint row) {
    uvec4 words = imageLoad(guideImage, texelOfCdf(slot, row));
    return Cdf(vec4(words & 0xffffu) / CDF_STEPS, vec4(words >> 16) / CDF_STEPS);
}

// It follows the last slot.
bool isWorthGuiding(uint slots) {
    return slots != 0u && imageLoad(guideImage, texelOfCdf(slots, 0u)).x != 0u;
}

// A bin's sum has two words, as light has no scale that is known beforehand. A count follows the bins.
uint sumAt(uint slot, uint bin) { return slot * GUIDE_WORDS + 2u * bin; }
