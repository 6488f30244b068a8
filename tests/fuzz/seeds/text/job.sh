#!/bin/bash
#SBATCH -J "a b" --time=1-02:03 -N2 -n 4 -c2
#SBATCH --mem-per-cpu=2G --array=0-15:4%2 # why
#SBATCH --begin=now+2hours --deadline=2040-01-01T08:00 --export=ALL,A=1
#SBATCH --dependency=afterok:5:6 -A lab --wait --nice=5
echo hi
