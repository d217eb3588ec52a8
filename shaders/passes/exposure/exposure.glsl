// What light is multiplied by before the tone curve.

const float METERED_GRAY = 0.25;

// Ordinary daylight is left as it is, so that a white model stays white. Only a picture well off is
// corrected.
float exposureScale() {
    if (exposure.isMetered == 0u) return exposure.scale;
    float stops = log2(METERED_GRAY) - metered[0];
    return exp2(stops * smoothstep(0.75, 3.5, abs(stops)));
}
