program main
  use stats
  implicit none
  heat = 2
  !$acc enter data copyin(heat) create(buoy, mean_buoy)
  call sample()
  print *, mean_buoy(1)
  !$acc exit data delete(heat, buoy, mean_buoy)
end program
