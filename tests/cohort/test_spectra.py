import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from markerlab.cohort.spectra.ions import mass_of
from markerlab.cohort.spectra.reading import read_spectra
from tests.cohorts import cli

MASSES = [1200, 1400.5, 1750]


def write_spectra():
    rng, mass = np.random.default_rng(0), np.linspace(1000, 2000, 10_000)
    for n in range(6):
        peaks = sum(500 * np.exp(-(((mass - m - rng.normal(0, 0.03)) / 0.7) ** 2)) for m in MASSES)
        np.savetxt(f"{n}.txt", np.c_[mass, peaks + 3e6 / mass + rng.normal(0, 1, len(mass))])
    pd.DataFrame({"file": [f"{n}.txt" for n in range(6)]}).to_csv("sheet.csv", index=False)


def test_reads_every_public_file_with_sockets_refused(data):
    script = (
        "import sys, pathlib, numpy\n"
        "from markerlab.cohort.spectra.reading import read_spectra\n"
        "def refuse(event, _):\n"
        "    if event.startswith(('socket.connect', 'socket.get', 'urllib')): sys.exit(event)\n"
        "sys.addaudithook(refuse)\n"
        "for path in sorted(pathlib.Path(sys.argv[1]).glob('*ML')):\n"
        "    (one,) = read_spectra(path).values()\n"
        "    print(len(one.mass), numpy.trapezoid(one.intensity, one.mass), one.intensity.sum())"
    )
    output = subprocess.check_output([sys.executable, "-c", script, data / "spectra"], text=True).split()
    mzml, first, second = np.array(output, dtype=float).reshape(3, 3)
    assert mzml[:2] == approx([86835, 5401273710.7557])  # its header gives the ion current as an area
    assert [first[0], first[2], second[0]] == [22431, 63718223, 22431]
    for path in (data / "spectra").glob("*.csv"):
        (one,) = read_spectra(path).values()
        assert np.c_[one.mass, one.intensity] == approx(np.loadtxt(path, delimiter=",", skiprows=1))


@pytest.mark.parametrize(
    "text",
    [
        "mz,a,b\n1000.5,1,2\n1001.5,3,4\n",
        "Run 7,,\n,,\nMZ,a,b\n1000.5,1,2\n1001.5,3,4\n",
        "b;a;;m/z;\n2;1;;1000,5;\n4;3;;1001,5;\n",
    ],
)
def test_a_table_reads_alike_with_a_title_empty_columns_or_the_masses_last(text):
    Path("wide.csv").write_text(text)
    found = {name: [*one.mass, *one.intensity] for name, one in read_spectra(Path("wide.csv")).items()}
    assert found == {"a": [1000.5, 1001.5, 1, 3], "b": [1000.5, 1001.5, 2, 4]}


def test_finds_planted_peaks_and_measures_a_new_spectrum_alike():
    write_spectra()
    assert cli("peaks", "sheet.csv", "--out", "all.csv", "--snr", 10).status == 0
    table = pd.read_csv("all.csv").filter(regex="^mz")
    assert [*map(mass_of, table)] == approx(MASSES, abs=0.05)
    assert table.to_numpy() == approx(500, rel=0.03)
    Path("new.csv").write_text("file,id\n0.txt,a\n")
    assert cli("peaks", "new.csv", "--out", "one.csv", "--like", "all.ions.csv").status == 0
    assert pd.read_csv("one.csv").filter(regex="^mz").equals(table[:1])


def test_aligns_peak_lists_within_the_tolerance():
    Path("a.csv").write_text("mz,height\n500.00,7\n800,3\n")
    Path("b.csv").write_text("mz,height\n500.02,9\n801,4\n")
    Path("sheet.csv").write_text("file,y\na.csv,-1\nb.csv,1\n")
    assert cli("peaks", "sheet.csv", "--out", "t.csv", "--peak-lists").status == 0
    assert pd.read_csv("t.csv").to_numpy()[:, 1:].tolist() == [[-1, 7, 3, 0], [1, 9, 0, 4]]


@pytest.mark.parametrize("share", [0, 0.5])
@pytest.mark.parametrize("name", ["3.txt", "0.0001.mzML", "A1-0_A1.mzXML"])
def test_refuses_a_truncated_or_empty_spectrum_by_name(data, name, share):
    write_spectra()
    whole = (Path(name) if name == "3.txt" else data / "spectra" / name).read_bytes()
    Path(name).write_bytes(whole[: int(share * len(whole))])
    Path("sheet.csv").write_text(f"file\n0.txt\n{name}\n")
    ran = cli("peaks", "sheet.csv", "--out", "t.csv")
    assert ran.status == 1 and name in ran.text and ("truncated" in ran.text or "empty" in ran.text)


def test_replicates_agree_more_closely_than_subjects_on_real_spectra(data):
    folder = data / "maldi_pancreas"
    ran = cli("peaks", folder / "samples.csv", "--spectra", folder / "spectra.csv.gz", "--out", "t.csv")
    assert ran.status == 0
    table = pd.read_csv("t.csv")
    r, subject = np.corrcoef(table.filter(regex="^mz")) - 2 * np.eye(16), table["sampleName"].to_numpy()
    same = subject[:, None] == subject
    assert r[same & (r > -0.5)].mean() > r[~same].mean()
    assert (subject[r.argmax(axis=1)] == subject).sum() >= 12
