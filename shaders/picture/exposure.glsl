// What light is multiplied by before the tone curve.
#include "interface.glsl"

const float METERED_GRAY = 0.25;

// Ordinary daylight is left as it is, so that a white model stays white. Only a picture well off is corrected.
float exposure() {
    if (frame.metering == 0u) return frame.exposure;
    float stops = log2(METERED_GRAY) - meter[0];
    return exp2(stops * smoothstep(0.75, 3.5, abs(stops)));
}
