//! Reads the files that describe an arm: its URDF, its meshes and its SRDF.

use std::path::{Path, PathBuf};
use std::{env, fs};

use reins_model::{ArmModel, Chain, MeshFile, Range, Srdf, Urdf};

use super::Problem;
use super::yaml::read_text;

/// What `arm.urdf` says instead of a file, for the URDF that the robot's stack publishes.
pub const FROM_TOPIC: &str = "topic";
const MAX_MESH_MIB: u64 = 64;

pub fn read_arm(urdf: &Path, srdf: Option<&Path>, tip: Option<&str>) -> Result<(Chain, Srdf), Problem> {
    let in_urdf = |clause: String| Problem::new("arm.urdf", format!("{}: {clause}", urdf.display()));
    let parsed = read(urdf).and_then(|text| Urdf::parse(&text)).map_err(in_urdf)?;
    let semantics = srdf.map(|path| {
        let semantics = read(path).and_then(|text| Srdf::parse(&text));
        let is_of_this_arm =
            |it: &Srdf| it.disabled.is_empty() || it.disabled.iter().flatten().any(|link| parsed.has_link(link));
        let other = "it names no link of arm.urdf; give the SRDF of this arm".to_owned();
        let semantics = semantics.and_then(|it| if is_of_this_arm(&it) { Ok(it) } else { Err(other) });
        semantics.map_err(|clause| Problem::new("arm.srdf", format!("{}: {clause}", path.display())))
    });
    let semantics = semantics.transpose()?.unwrap_or_default();
    let tip = match tip.or(parsed.likely_tip()).or(semantics.tip.as_deref()) {
        Some(tip) if parsed.has_link(tip) => tip,
        tip => {
            let cause = tip.map_or("is needed".to_owned(), |tip| format!("the URDF has no link {tip}"));
            let cure = "name the link between the fingertips, whose z points out of them. It is no finger: if there is \
                        none, add a link tcp there, on a fixed joint from the hand";
            return Err(Problem::new("arm.tip_link", format!("{cause}; {cure}. Its last links are {}", parsed.ends())));
        }
    };
    let chain = parsed.chain(tip, &|name| read_mesh(name, urdf).map(Some)).map_err(in_urdf)?;
    if chain.parts.iter().all(|part| part.link == 0) {
        return Err(in_urdf("no link that moves has a shape; give each a <collision>".to_owned()));
    }
    if let Some((link, length)) = chain.bare_link() {
        let clause = format!("the link {link} is {length:.2} m long and has no shape, so it could hit anything");
        return Err(in_urdf(format!("{clause}; give it a <collision>")));
    }
    Ok((chain, semantics))
}

/// `travel` is where the owner says that the gripper's joint is shut, and fully open.
pub fn describe(mut chain: Chain, srdf: &Srdf, table_z: f64, travel: Option<[f64; 2]>) -> Result<ArmModel, Problem> {
    let Some([shut, open]) = travel else { return Ok(ArmModel::described(chain, srdf, table_z)) };
    if let Some(joint) = chain.gripper_joint {
        chain.joints[joint].range = Range::new(shut.min(open), shut.max(open));
    }
    let model = ArmModel::described(chain, srdf, table_z);
    if model.gripper.is_some() && model.gripper_position(0.0) != shut {
        let clause =
            format!("by arm.urdf the fingers are open at {shut} and shut at {open}; swap this and gripper_open");
        return Err(Problem::new("arm.ros.gripper_shut", clause));
    }
    Ok(model.with_travel([shut, open]))
}

fn read(path: &Path) -> Result<String, String> {
    match fs::metadata(path) {
        Ok(found) if !found.is_file() => Err("it is no file".to_owned()),
        _ => read_text(path).map_err(|error| format!("cannot read it: {error}")),
    }
}

fn read_mesh(name: &str, urdf: &Path) -> Result<MeshFile, String> {
    let (folder, name) = (urdf.parent().unwrap_or(Path::new("")), &name.replace('\\', "/"));
    let (places, cure) = match name.strip_prefix("package://").and_then(|rest| rest.split_once('/')) {
        Some((package, rest)) => (
            package_folders(package, folder).map(|root| root.join(rest)).collect(),
            format!(
                "source the workspace that has {package}, or add the folder above it to ROS_PACKAGE_PATH. Letter case counts"
            ),
        ),
        None => {
            let path = folder.join(name.strip_prefix("file://").unwrap_or(name));
            (vec![path.clone()], format!("put it at {}", path.display()))
        }
    };
    let path = places.into_iter().find(|path: &PathBuf| path.is_file()).ok_or(format!("is missing; {cure}"))?;
    if fs::metadata(&path).is_ok_and(|found| found.len() > MAX_MESH_MIB << 20) {
        return Err(format!("is larger than {MAX_MESH_MIB} MiB; export a coarser one"));
    }
    Ok(MeshFile { bytes: fs::read(&path).map_err(|error| format!("cannot be read: {error}"))?, path })
}

/// Where a package may be: around the URDF, where ROS has it, or under another name as the URDF's own folder.
fn package_folders(package: &str, folder: &Path) -> impl Iterator<Item = PathBuf> {
    let listed = |variable| env::var_os(variable).map_or_else(Vec::new, |list| Vec::from_iter(env::split_paths(&list)));
    let shared = listed("AMENT_PREFIX_PATH").into_iter().map(|prefix| prefix.join("share"));
    let parents = folder.ancestors().map(Path::to_owned).chain(shared).chain(listed("ROS_PACKAGE_PATH"));
    parents.map(move |parent| parent.join(package)).chain(folder.ancestors().take(2).map(Path::to_owned))
}
