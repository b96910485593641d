from dataclasses import replace

import numpy as np
import pytest

from vymova.features.audio import sound_from_array
from vymova.features.front_end import FrontEnd
from vymova.features.spectrum import BANDS, Spectrum, spectrum


@pytest.mark.parametrize("rate", [8000, 22050, 44100])
def test_a_frame_is_centred_on_its_hundredth_of_a_second(rate):
    time = np.arange(20 * rate) / rate
    burst = np.sin(2 * np.pi * 1000 * time) * np.exp(-(((time - 19.505) / 0.005) ** 2))
    noise = np.random.default_rng(0).normal(0, 1e-5, len(time))
    power = np.exp(spectrum(sound_from_array(burst + noise, rate), 8000).values).sum(axis=1)
    assert np.average(np.arange(len(power)), weights=power) == pytest.approx(1950, abs=0.1)


def test_missing_bands_are_predicted_apart_for_speech_and_pauses():
    random = np.random.default_rng(0)
    speech = np.arange(2000) % 3 > 0
    values = random.normal(size=(2000, BANDS)).astype(np.float32)
    values[:, 19:] = values[:, :7] - 6 * ~speech[:, None]
    whole = Spectrum(values, speech, np.zeros(2000, bool), BANDS)
    narrow = replace(whole, values=values * (np.arange(BANDS) < 19), heard_bands=19)
    front_end = FrontEnd.fit(16000, [whole])
    expected = front_end.normalised(whole).values
    np.testing.assert_allclose(front_end.normalised(narrow).values, expected, atol=0.02)
