// The corner, from (0, 0) to (1, 1), of a quad drawn as six vertices.
vec2 quadCorner() { return vec2(uvec2(0x16u, 0x34u) >> uint(gl_VertexIndex) % 6u & 1u); }
