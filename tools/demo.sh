#!/bin/sh
# Learns a robot arm's reach from its joint angles, with the `mercer` on the PATH: demo.sh FOLDER.
set -eu
mkdir -p "$1"
cd "$1"

# arm ROWS SEED: three links of lengths 1, 0.8 and 0.5 in a plane, measured to within 0.01.
arm() {
    LC_ALL=C awk -v rows="$1" -v seed="$2" 'BEGIN {
        srand(seed)
        print "shoulder,elbow,wrist,reach"
        for (i = 0; i < rows; i++) {
            a = 3 * rand(); b = 4 * rand() - 2; c = 4 * rand() - 2
            reach = cos(a) + 0.8 * cos(a + b) + 0.5 * cos(a + b + c) + 0.02 * (rand() - 0.5)
            printf "%.4f,%.4f,%.4f,%.4f\n", a, b, c, reach
        }
    }'
}

show() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}

arm 3000 1 >train.csv
arm 500 2 >test.csv
echo "In $1: 3,000 poses of a robot arm to learn from, and 500 to test on."
show 'head -n 4 test.csv'
show 'mercer fit train.csv -y reach --model krr -k rbf -o arm.mercer'
show 'mercer predict arm.mercer test.csv > predictions.csv'
show 'head -n 4 predictions.csv'
show 'mercer score arm.mercer test.csv'
