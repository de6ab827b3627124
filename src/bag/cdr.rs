//! CDR, the bytes of a ROS message on the wire and in a bag.

use byteorder::{BigEndian, LittleEndian};
use serde::Serialize;
use serde::de::DeserializeOwned;

const LITTLE_ENDIAN_HEADER: [u8; 4] = [0, 1, 0, 0];

#[derive(Debug, thiserror::Error)]
pub enum CdrError {
    #[error("it does not begin as plain CDR does")]
    Header,
    #[error("{0}")]
    Body(#[from] cdr_encoding::Error),
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut bytes = LITTLE_ENDIAN_HEADER.to_vec();
    cdr_encoding::to_writer::<_, LittleEndian, _>(&mut bytes, message).expect("a message's lists know their length");
    bytes
}

/// Reads a message in either byte order. Bytes after the last field are ignored, as padding is.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CdrError> {
    let (message, _length) = match bytes {
        [0, 0, _, _, body @ ..] => cdr_encoding::from_bytes::<T, BigEndian>(body)?,
        [0, 1, _, _, body @ ..] => cdr_encoding::from_bytes::<T, LittleEndian>(body)?,
        _ => return Err(CdrError::Header),
    };
    Ok(message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bag::messages::Time;

    #[test]
    fn both_byte_orders_are_read() {
        let time = Time { sec: 1, nanosec: 2 };
        assert_eq!(encode(&time), [0, 1, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0]);
        assert_eq!(decode::<Time>(&encode(&time)).unwrap(), time);
        assert_eq!(decode::<Time>(&[0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 2]).unwrap(), time);
    }

    #[test]
    fn short_or_foreign_bytes_are_an_error() {
        assert!(matches!(decode::<Time>(&[0, 1, 0, 0, 1]), Err(CdrError::Body(_))));
        assert!(matches!(decode::<Time>(b"{\"sec\": 1, \"nanosec\": 2}"), Err(CdrError::Header)));
        assert!(decode::<Vec<f64>>(&[0, 1, 0, 0, 255, 255, 255, 255]).is_err());
    }
}
