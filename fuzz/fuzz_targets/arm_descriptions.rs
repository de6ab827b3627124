//! An arm's URDF and SRDF: an arm that is accepted has a finite shape.
//!
//! An input is a URDF, and then perhaps a NUL and an SRDF. Meshes are left out.
#![no_main]

use libfuzzer_sys::fuzz_target;
use reins::model::{ArmModel, Joints, Srdf, Urdf};
use reins_fuzz::seed;

const URDF: &str = include_str!("../../config/example-arm.urdf");
const ONE_JOINT: &str = r#"<robot name="r"><link name="base"/><link name="tcp"/>
<link name="arm"><collision><origin xyz="0.1 0 0.1"/><geometry><box size="0.2 0.02 0.02"/></geometry></collision></link>
<joint name="j" type="revolute"><parent link="base"/><child link="arm"/><axis xyz="0 0 1"/>
<limit lower="-1" upper="1" effort="1" velocity="1"/></joint>
<joint name="f" type="fixed"><parent link="arm"/><child link="tcp"/><origin xyz="0.2 0 0.1" rpy="0 1.57 0"/></joint></robot>"#;
const SRDF: &str = r#"<robot name="r"><disable_collisions link1="base" link2="arm"/><end_effector parent_link="tcp"/>
<group_state name="home"><joint name="j" value="0.5"/></group_state></robot>"#;

fn arm(text: &str) -> Result<ArmModel, String> {
    let (urdf, srdf) = text.split_once('\0').map_or((text, None), |(urdf, srdf)| (urdf, Some(srdf)));
    let (urdf, srdf) = (Urdf::parse(urdf)?, srdf.map(Srdf::parse).transpose()?.unwrap_or_default());
    let tip = urdf.likely_tip().or(srdf.tip.as_deref()).filter(|tip| urdf.has_link(tip)).ok_or("no tip")?;
    Ok(ArmModel::described(urdf.chain(tip, &|_| Ok(None))?, &srdf, 0.0))
}

fuzz_target!(init: seed("arm_descriptions", [URDF, &format!("{ONE_JOINT}\0{SRDF}")]), |input: &[u8]| {
    match arm(&String::from_utf8_lossy(input)) {
        Ok(arm) => {
            let lowest = Joints::from_iter(arm.ranges().iter().map(|range| range.min));
            assert!(arm.reach().1.is_finite() && arm.tip(&lowest).is_finite());
        }
        Err(clause) => assert!(!clause.is_empty()),
    }
});
