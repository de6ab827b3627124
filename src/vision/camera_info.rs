//! Reads a calibration as ROS's `camera_calibration`, `ros2 topic echo` or OpenCV's `FileStorage` wrote it.

use std::path::Path;

use glam::dvec2;
use serde_json::Value;

use super::Intrinsics;
use crate::config::yaml::{read_text, yaml_mistake};

#[derive(Debug, thiserror::Error)]
#[error("{origin}: {problem}. Give the camera_info YAML file that ROS's camera_calibration saves, such as ost.yaml")]
pub struct CameraInfoError {
    origin: String,
    problem: String,
}

impl Intrinsics {
    pub fn load(path: &Path) -> Result<Self, CameraInfoError> {
        let problem = |problem| CameraInfoError { origin: path.display().to_string(), problem };
        read_text(path).map_err(|error| error.to_string()).and_then(|text| parse(&text)).map_err(problem)
    }
}

fn parse(text: &str) -> Result<Intrinsics, String> {
    // OpenCV's first line and its tag are not valid YAML.
    let text = text.replace("%YAML:1.0", "").replace("!!opencv-matrix", "");
    let documents: Vec<Value> = serde_saphyr::from_multiple(&text).map_err(|error| yaml_mistake(&text, &error))?;
    let root = documents.first().unwrap_or(&Value::Null);
    let required = |names: [&str; 2]| field(root, &names).ok_or(format!("{} is missing", names[0]));
    let side = |names: [&str; 2]| {
        let pixels = number(required(names)?).filter(|pixels| pixels.fract() == 0.0 && *pixels > 0.0);
        pixels.map(|pixels| pixels as usize).ok_or(format!("{} must be a whole number above 0", names[0]))
    };

    let matrix = numbers(required(["camera_matrix", "k"])?).unwrap_or_default();
    let [fx, _, cx, _, fy, cy, 0.0, 0.0, _] = matrix[..] else {
        return Err("camera_matrix must be 9 numbers: [fx, 0, cx, 0, fy, cy, 0, 0, 1]".into());
    };
    let model = field(root, &["distortion_model", "camera_model"]).and_then(Value::as_str).unwrap_or("");
    if !["", "plumb_bob", "rational_polynomial"].contains(&model.to_lowercase().as_str()) {
        return Err(format!("distortion_model is {model:?}, not plumb_bob or rational_polynomial"));
    }
    let given =
        numbers(required(["distortion_coefficients", "d"])?).ok_or("distortion_coefficients must be numbers")?;
    if (1..4).contains(&given.len()) || given.iter().skip(8).any(|&extra| extra != 0.0) {
        return Err(format!("distortion_coefficients has {} numbers, outside the range 4 to 8", given.len()));
    }
    let distortion = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0.0));
    let (width, height) = (side(["image_width", "width"])?, side(["image_height", "height"])?);
    Intrinsics::new(width, height, dvec2(fx, fy), dvec2(cx, cy), distortion).map_err(|error| error.to_string())
}

fn field<'a>(section: &'a Value, names: &[&str]) -> Option<&'a Value> {
    let named = |key: &str| names.iter().any(|name| key.eq_ignore_ascii_case(name));
    section.as_object()?.iter().find_map(|(key, value)| named(key).then_some(value))
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

/// A list, a list of rows, or either under `data`.
fn numbers(value: &Value) -> Option<Vec<f64>> {
    let items = field(value, &["data"]).unwrap_or(value).as_array()?;
    items
        .iter()
        .flat_map(|item| item.as_array().map_or(std::slice::from_ref(item), Vec::as_slice))
        .map(number)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAVED: &str = "image_width: 640
image_height: 480
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: [520.5    ,   0.     , 315.25   ,
           0.     , 525.     , 244.     ,
           0.     ,   0.     ,   1.     ]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.300000, 0.100000, 2e-03, -0.001000, 0.000000]
";
    const ECHOED: &str = "header:\n  frame_id: camera\nheight: 480\nwidth: 640\ndistortion_model: plumb_bob
d:\n- -0.3\n- 0.1\n- 0.002\n- -0.001\n- 0.0\nk: [520.5, 0.0, 315.25, 0.0, 525.0, 244.0, 0.0, 0.0, 1.0]
roi:\n  height: 0\n  width: 0\n---\n";

    fn load(bytes: impl AsRef<[u8]>) -> Result<Intrinsics, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Intrinsics::load(file.path()).map_err(|error| error.to_string())
    }

    #[test]
    fn every_way_of_saving_a_calibration_gives_the_same_lens() {
        let distortion = [-0.3, 0.1, 0.002, -0.001, 0.0, 0.0, 0.0, 0.0];
        let lens = Intrinsics::new(640, 480, dvec2(520.5, 525.0), dvec2(315.25, 244.0), distortion).unwrap();
        for text in [
            SAVED.to_owned(),
            format!("\u{feff}# webcam\n\n{SAVED}\n\n").replace('\n', "\r\n"),
            SAVED.to_uppercase(),
            SAVED.replace("640", "'640'"),
            SAVED.replace("\n           0.", "\n  0."),
            SAVED.replace("plumb_bob", "rational_polynomial").replace("0.000000]", "0, 0, 0, 0, 0, 0, 0, 0, 0, 0]"),
            format!("%YAML:1.0\n---\n{}", SAVED.replace(":\n  rows", ": !!opencv-matrix\n  dt: d\n  rows")),
            ECHOED.to_owned(),
            ECHOED.repeat(2),
            ECHOED.replace(
                "[520.5, 0.0, 315.25, 0.0, 525.0, 244.0, 0.0, 0.0, 1.0]",
                "[[520.5, 0, 315.25], [0, 525, 244], [0, 0, 1]]",
            ),
            SAVED.to_owned() + "#" + &" ".repeat((1 << 20) - SAVED.len() - 1),
        ] {
            assert_eq!(load(&text), Ok(lens), "{text:.600}");
        }
    }

    #[test]
    fn a_bad_file_is_refused_with_its_cause() {
        for (text, cause) in [
            (String::new(), "camera_matrix is missing"),
            (SAVED.replace("image_height: 480\n", ""), "image_height is missing"),
            (SAVED.replace("640", "-640"), "image_width must be a whole number"),
            (SAVED.replace("640", "64000"), "range 1 to 10000"),
            (SAVED.replace("520.5", "520,5"), "must be 9 numbers"),
            (SAVED.replace("520.5", "0"), "Calibrate the camera first"),
            (SAVED.replace("520.5", "'nan'"), "finite"),
            (SAVED.replace("plumb_bob", "equidistant"), "not plumb_bob or rational_polynomial"),
            (SAVED.replace("0.000000]", "0, 0, 0, 0, 0.1]"), "has 9 numbers"),
            (SAVED.replace("2e-03", "x"), "must be numbers"),
            (SAVED.replace("1.     ]", "1."), "line"),
            (SAVED.replace(": 640", ":\u{a0}640"), "line 1 has a no-break space"),
            (" ".repeat((1 << 20) + 1), "larger than 1 MiB"),
        ] {
            let error = load(text).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
        assert!(load([0xff, 0xd8, 0xff]).unwrap_err().contains("UTF-8"));
        assert!(Intrinsics::load(Path::new("no/such.yaml")).unwrap_err().to_string().starts_with("no/such.yaml: "));
    }
}
