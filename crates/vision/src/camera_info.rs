//! Reads a calibration as ROS's `camera_calibration`, `ros2 topic echo`, OpenCV or a script around it wrote it.

use std::path::Path;

use glam::dvec2;
use reins_config::yaml::{read_text, yaml_mistake};
use reins_model::shortened;
use serde_json::Value;

use super::{Distortion, Intrinsics};

/// The names that each field goes by, the usual one first. Letter case and underscores do not count.
const MATRIX: &[&str] = &["camera_matrix", "k", "mtx", "intrinsic_matrix", "intrinsics"];
const COEFFICIENTS: &[&str] = &[
    "distortion_coefficients",
    "d",
    "dist",
    "dist_coeff",
    "dist_coeffs",
    "dist_coefficients",
    "distortion",
    "distortion_coeffs",
];
const MODEL: &[&str] = &["distortion_model", "camera_model"];
const WIDTH: &[&str] = &["image_width", "width"];
const HEIGHT: &[&str] = &["image_height", "height"];

#[derive(Debug, thiserror::Error)]
#[error("{origin}: {problem}")]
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
    let matrix = field(root, MATRIX)
        .ok_or("camera_matrix is missing. Give the YAML file that ROS's camera_calibration or OpenCV saves")?;
    let ([fx, _, cx, _, fy, cy, 0.0, 0.0, _] | [fx, fy, cx, cy]) = numbers(matrix).unwrap_or_default()[..] else {
        return Err("camera_matrix must be 9 numbers: [fx, 0, cx, 0, fy, cy, 0, 0, 1]".into());
    };
    let (focal, centre, distortion) = (dvec2(fx, fy), dvec2(cx, cy), distortion(root)?);
    let side = |names: &[&str]| {
        let pixels = number(required(root, names)?).filter(|pixels| pixels.fract() == 0.0 && *pixels > 0.0);
        pixels.map(|pixels| pixels as usize).ok_or(format!("{} must be a whole number above 0", names[0]))
    };
    let lens = match field(root, WIDTH).or(field(root, HEIGHT)) {
        Some(_) => Intrinsics::new(side(WIDTH)?, side(HEIGHT)?, focal, centre, distortion),
        None => Intrinsics::of_unknown_size(focal, centre, distortion),
    };
    lens.map_err(|error| error.to_string())
}

fn distortion(root: &Value) -> Result<Distortion, String> {
    let given = numbers(required(root, COEFFICIENTS)?).ok_or("distortion_coefficients must be numbers")?;
    let named = field(root, MODEL).and_then(Value::as_str).unwrap_or_default();
    let is_fisheye = match plain(named).as_str() {
        "equidistant" | "fisheye" | "kannalabrandt" => Some(true),
        "plumbbob" | "rationalpolynomial" | "rational" | "radtan" | "brownconrady" => Some(false),
        // OpenCV's own calibration program writes this flag.
        "" | "pinhole" => field(root, &["fisheye_model"]).map(|flag| *flag == true || number(flag) == Some(1.0)),
        _ => {
            let named = shortened(named, 60);
            return Err(format!("distortion_model is {named:?}, not plumb_bob, rational_polynomial or equidistant"));
        }
    };
    let used = given.iter().rposition(|&coefficient| coefficient != 0.0).map_or(0, |last| last + 1);
    match (is_fisheye, &given[..]) {
        (Some(true), &[k1, k2, k3, k4, ..]) if used <= 4 => Ok(Distortion::Fisheye([k1, k2, k3, k4])),
        (Some(true), _) => Err(format!("distortion_coefficients has {} numbers, but a fisheye has 4", given.len())),
        (None, [_, _, _, _]) if used > 0 => {
            Err("4 distortion_coefficients could be a fisheye's or a plain lens's. Add \
            the line `distortion_model: equidistant` if cv2.fisheye made them, or else `distortion_model: plumb_bob`"
                .into())
        }
        _ if (1..4).contains(&given.len()) || used > 14 => {
            Err(format!("distortion_coefficients has {} numbers, outside the range 4 to 14", given.len()))
        }
        _ => Ok(Distortion::standard(&given)),
    }
}

fn plain(name: &str) -> String {
    name.to_lowercase().replace(['_', '-'], "")
}

/// The first of these names that the section has.
fn field<'a>(section: &'a Value, names: &[&str]) -> Option<&'a Value> {
    let fields = section.as_object()?;
    names.iter().find_map(|name| fields.iter().find_map(|(key, value)| (plain(key) == plain(name)).then_some(value)))
}

fn required<'a>(section: &'a Value, names: &[&str]) -> Result<&'a Value, String> {
    field(section, names).ok_or(format!("{} is missing", names[0]))
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

/// The numbers of a list, of a list of rows, or of either under `data`.
fn numbers(value: &Value) -> Option<Vec<f64>> {
    let items = field(value, &["data"]).unwrap_or(value).as_array()?;
    let rows = items.iter().map(|item| item.as_array().map_or(std::slice::from_ref(item), Vec::as_slice));
    rows.flatten().map(number).collect()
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
        let distortion = Distortion::standard(&[-0.3, 0.1, 0.002, -0.001]);
        let lens = Intrinsics::new(640, 480, dvec2(520.5, 525.0), dvec2(315.25, 244.0), distortion).unwrap();
        for text in [
            SAVED.to_owned(),
            format!("\u{feff}# webcam\n\n{SAVED}\n\n").replace('\n', "\r\n"),
            SAVED.to_uppercase(),
            SAVED.replace("640", "'640'"),
            SAVED.replace("\n           0.", "\n  0."),
            SAVED.replace("plumb_bob", "rational_polynomial").replace("0.000000]", "0, 0, 0, 0, 0, 0, 0, 0, 0, 0]"),
            format!("%YAML:1.0\n---\n{}", SAVED.replace(":\n  rows", ": !!opencv-matrix\n  dt: d\n  rows")),
            SAVED.replace("camera_matrix", "cameraMatrix").replace("distortion_coefficients", "dist_coeff"),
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
    fn a_fisheye_a_long_list_and_a_file_with_no_size_are_read_as_what_they_are() {
        let four = SAVED.replace(", 0.000000]", "]");
        for text in
            [four.replace("plumb_bob", "equidistant"), four.replace("distortion_model: plumb_bob", "fisheye_model: 1")]
        {
            assert_eq!(load(text).unwrap().distortion(), Distortion::Fisheye([-0.3, 0.1, 0.002, -0.001]));
        }
        let long = SAVED.replace("plumb_bob", "rational").replace("0.000000]", "5, 6, 7, 8, 9, 10, 11, 12, 13, 14]");
        assert_eq!(
            load(long).unwrap().distortion().coefficients()[4..],
            [5, 6, 7, 8, 9, 10, 11, 12, 13, 14].map(f64::from)
        );
        let sizeless = load(SAVED.replace("image_width: 640\nimage_height: 480\n", "")).unwrap();
        assert_eq!(sizeless.scaled_to(640, 480).ok(), load(SAVED).ok());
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
            (SAVED.replace("plumb_bob", "omni"), "not plumb_bob, rational_polynomial or equidistant"),
            (SAVED.replace("plumb_bob", "equidistant").replace("0.000000]", "0.1]"), "but a fisheye has 4"),
            (SAVED.replace("plumb_bob", "").replace(", 0.000000]", "]"), "could be a fisheye's"),
            (SAVED.replace("0.000000]", "0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.1]"), "has 15 numbers"),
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
