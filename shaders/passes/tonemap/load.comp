// Fills the film with light from the host.
layout(local_size_x = GROUP_WIDTH, local_size_y = BAND_ROWS) in;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, picture.size))) return;
    imageStore(filmImage, ivec3(pixel, FILM_LAYER), givenLight[pixel.y * picture.size.x + pixel.x]);
}
