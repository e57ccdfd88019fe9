"""Prints a pulley on a flanged bearing as an OBJ file with named parts, to try figures on.

python3 examples/assembly.py > assembly.obj
zstencil render assembly.obj --up z --view iso --lines shaded --section x,y --uncut shaft -o figure.svg
"""

import math

# A part is its name, its sRGB colour, and its profile: a radius and a height for each corner.
STEEL, BRONZE, BLUE, RED = "0.85 0.86 0.88", "0.95 0.72 0.35", "0.5 0.7 0.95", "0.95 0.5 0.42"
TURNED = [
    ("housing", BLUE, "1,0 3.3,0 3.3,.35 3.2,.45 1.9,.45 1.7,.65 1.7,1.9 1.6,2 1,2"),
    ("lower bush", BRONZE, ".6,0 1,0 1,.8 .6,.8"),
    ("upper bush", BRONZE, ".6,1.2 1,1.2 1,2 1.35,2 1.35,2.25 .6,2.25"),
    (
        "pulley",
        RED,
        ".6,2.25 1.1,2.25 1.1,2.7 1.9,2.7 1.9,2.45 2.5,2.45 2.5,2.58 2.1,2.78 2.1,2.92 2.5,3.12 2.5,3.25 1.9,3.25 1.9,3 1.1,3 1.1,3.45 .6,3.45",
    ),
    ("washer", STEEL, ".42,3.45 .95,3.45 .95,3.6 .42,3.6"),
    ("shaft", STEEL, "0,-.9 .5,-.9 .6,-.8 .6,3.45 .42,3.45 .42,4.3 .34,4.38 0,4.38"),
]


def turn(name: str, color: str, profile: str, sides: int, center: complex = 0) -> None:
    """Revolves a profile about a vertical axis. A face counts its vertices from the last one."""
    corners = [[float(number) for number in corner.split(",")] for corner in profile.split()]
    print("o", name)
    for radius, height in corners:
        for side in range(sides):
            angle = math.tau * (side + 0.5) / sides
            place = center + radius * complex(math.cos(angle), math.sin(angle))
            print(f"v {place.real:.5f} {place.imag:.5f} {height} {color}")
    for corner in range(len(corners)):
        for side in range(sides):
            quad = [(corner, side), (corner, side + 1), (corner + 1, side + 1), (corner + 1, side)]
            print("f", *((c % len(corners) - len(corners)) * sides + s % sides for c, s in quad))


for part in TURNED:
    turn(*part, sides=96)
turn("nut", STEEL, ".42,3.6 .8,3.6 .8,4.05 .42,4.05", sides=6)
for bolt in range(8):
    way = math.tau * (bolt + 0.5) / 8
    turn(f"bolt {bolt + 1}", STEEL, "0,.45 .36,.45 .36,.72 0,.72", 6, 2.6 * complex(math.cos(way), math.sin(way)))
